/// What the generated rocBLAS functions call.
#pragma once

#include <rocblas/rocblas.h>

#include <atomic>
#include <heddle/blas.hpp>

#include "faces/flat/catching.hpp"
#include "faces/flat/object_pool.hpp"
#include "faces/hip/capture.hpp"
#include "flat_routines.hpp"

struct _rocblas_handle {  // NOLINT(bugprone-reserved-identifier, readability-identifier-naming): rocBLAS's name.
  heddle::Handle native;
  std::atomic<hipStream_t> stream = nullptr;
  std::atomic<rocblas_atomics_mode> atomics = rocblas_atomics_allowed;
  std::atomic<std::size_t> workspace_bytes = 0;
  std::atomic<bool> in_size_query = false;
};

namespace heddle::flat {

inline bool is_live(rocblas_handle handle) { return ObjectPool<_rocblas_handle>::has(handle); }

rocblas_status rocblas_status_of(Status status, const char* message);

template <class F>
rocblas_status attempt(F f) {
  return catching(
      [&] {
        try {
          f();
        } catch (const hip::Failure& failure) {
          throw Error(failure.code() == hipErrorNoDevice ? Status::no_device : Status::invalid_value, failure.what());
        }
      },
      rocblas_status_of);
}

/// The checks that every routine starts with.
inline rocblas_status status_before_work(rocblas_handle handle) {
  if (!is_live(handle)) return rocblas_status_invalid_handle;
  return handle->in_size_query ? rocblas_status_size_unchanged : rocblas_status_success;
}

/// Runs f(the native handle), which makes a rotation.
template <class F>
rocblas_status with_native(rocblas_handle handle, const char* /*name*/, F f) {
  if (const rocblas_status early = status_before_work(handle)) return early;
  return attempt([&] {
    if (hip::is_recorded(handle->stream) && handle->native.pointer_mode() == PointerMode::device)
      hip::refuse_in_capture(handle->stream, "the making of a rotation");
    f(handle->native);
  });
}

/// Runs a routine under rocBLAS's contract.
rocblas_status forward(rocblas_handle handle, const char* name, const Routine& routine, Arguments&& arguments);

/// Adds a call to the capture of the handle's stream, with the host's scalars and the handle's settings as they are
/// now.
void record(rocblas_handle handle, Arguments p, const std::function<void(const Handle&, const Arguments&)>& run);

template <class Run>
void run_or_record(rocblas_handle handle, const Arguments& p, Run run) {
  hip::is_recorded(handle->stream) ? record(handle, p, run) : run(handle->native, p);
}

rocblas_status copy_matrix(Index rows, Index cols, Index element_bytes, const void* from, Index from_ld, void* to,
                           Index to_ld, hipStream_t stream, bool wait);

}  // namespace heddle::flat
