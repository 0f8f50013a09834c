// Where rocBLAS's contract differs from heddle's.

#include "faces/rocblas/forward.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>

namespace heddle::flat {
namespace {

thread_local std::array<char, 512> last_error{};

// Level 1 takes a bad size for nothing to do. Level 2 is stricter than the native routines.
void apply_contract(const Routine& routine, Arguments& p) {
  p.first_index = 1;
  if (routine.level == 1) {
    if (p.n < 0 || (routine.has_incx && !routine.has_incy && p.incx <= 0)) p.n = 0;
    p.arrays([](Array& x) { x.batch.count = std::max<Index>(x.batch.count, 0); });
  }
  if (routine.level == 2 && (p.incx == 0 || (routine.has_incy && p.incy == 0) || (routine.has_lda && p.lda < 1))) {
    throw Error(Status::invalid_size, "an increment is 0, or lda is less than 1");
  }
}

}  // namespace

rocblas_status rocblas_status_of(Status status, const char* message) {
  std::snprintf(last_error.data(), last_error.size(), "%s", message);
  switch (status) {
    case Status::invalid_size: return rocblas_status_invalid_size;
    case Status::invalid_pointer: return rocblas_status_invalid_pointer;
    case Status::invalid_value: return rocblas_status_invalid_value;
    case Status::out_of_memory: return rocblas_status_memory_error;
    default: return rocblas_status_internal_error;
  }
}

rocblas_status forward(rocblas_handle handle, const char* /*name*/, const Routine& routine, Arguments&& arguments) {
  if (const rocblas_status early = status_before_work(handle)) return early;
  return attempt([&] {
    routine.check_options(arguments);
    apply_contract(routine, arguments);
    // Level 1 keeps its results, and a rotation's values, in `c`.
    if (hip::open_captures != 0 && routine.level == 1 && arguments.c.data != nullptr &&
        handle->native.pointer_mode() == PointerMode::host) {
      hip::refuse_in_capture(handle->stream, "a call whose result or rotation is the host's");
    }
    run_or_record(handle, arguments, routine.run);
  });
}

void record(rocblas_handle handle, Arguments p, const std::function<void(const Handle&, const Arguments&)>& run) {
  const auto kept = std::make_shared<std::array<c64, 2>>();
  const auto keep = [&](Scalar& scalar, c64& room) {
    if (scalar.address() == nullptr || handle->native.pointer_mode() == PointerMode::device) return;
    scalar = {std::memcpy(static_cast<void*>(&room), scalar.address(), size_of(scalar.type())), scalar.type()};
  };
  keep(p.alpha, kept->front());
  keep(p.beta, kept->back());
  hip::record(handle->stream, [p, run, kept, settings = handle->native](const Stream& on) {
    Handle native = settings;
    native.set_stream(on);
    run(native, p);
  });
}

rocblas_status copy_matrix(Index rows, Index cols, Index element_bytes, const void* from, Index from_ld, void* to,
                           Index to_ld, hipStream_t stream, bool wait) {
  if (rows == 0 || cols == 0) return rocblas_status_success;
  Index largest = 0;
  if (rows < 0 || cols < 0 || element_bytes <= 0 || from_ld < rows || to_ld < rows ||
      __builtin_mul_overflow(std::max(from_ld, to_ld), element_bytes, &largest)) {
    return rocblas_status_invalid_size;
  }
  return attempt([&] {
    hip::enqueue(stream, [=](const Stream& on) {
      transfer_async(on, matrix(static_cast<i8*>(to), rows * element_bytes, cols, to_ld * element_bytes),
                     matrix(static_cast<const i8*>(from), rows * element_bytes, cols, from_ld * element_bytes));
      if (wait) on.wait();
    });
  });
}

}  // namespace heddle::flat

const char* heddle_rocblas_last_error() { return heddle::flat::last_error.data(); }
