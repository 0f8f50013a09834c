/// What the HIP face needs of libheddle beyond the public API. It is not installed.
#pragma once

#include <functional>
#include <heddle/heddle.hpp>
#include <optional>
#include <span>

namespace heddle::for_hip {

/// A GPU's answer for one of CUDA's numbered attributes.
HEDDLE_API int cuda_attribute(Device device, int attribute);
/// Only a real GPU heeds the priority.
HEDDLE_API Stream new_stream(Device device, Ordering ordering, int priority);

/// On a check device, makes a new allocation one whose missing waits are reported.
HEDDLE_API void watch(Device device, void* data);
/// Makes the program's own memory pinned for the device, and undoes that.
HEDDLE_API void register_memory(Device device, void* data, std::size_t bytes);
HEDDLE_API void unregister_memory(Device device, void* data);

struct Allocation {
  Device device;
  std::optional<Memory> kind;  ///< It has none if it is pageable.
};
/// `current` judges the memory that heddle did not allocate.
HEDDLE_API Allocation allocation_holding(Device current, const void* address);

/// Runs a kernel that was built for the CPU, in the order of a stream on the CPU or a check device.
HEDDLE_API void run_kernel(const Stream& stream, const char* name, std::span<const std::byte> arguments,
                           std::function<void()> kernel);
/// Calls f(first, end) on the cores, for ranges that cover 0 to `count`. The earliest unfinished one is never kept
/// waiting.
HEDDLE_API void on_cores(Index count, const std::function<void(Index, Index)>& f);

/// CUDA's stream capture, in one of its numbered modes. The result launches the graph on any stream of that GPU.
HEDDLE_API void begin_capture(const Stream& stream, int mode);
HEDDLE_API std::function<void(const Stream&)> end_capture(const Stream& stream);

/// The eigenvalues of a dense Hermitian matrix in host memory, and if asked its eigenvectors, which replace it. They
/// come from cuSOLVER on a GPU if that is quicker, and otherwise from the host's LAPACK. Returns LAPACK's info.
HEDDLE_API int eigen(Device device, Matrix a, void* values, bool wants_vectors);

}  // namespace heddle::for_hip
