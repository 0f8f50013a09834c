/// CUDA, as the shared GPU layer sees it. gpu/runtime.hpp says what a platform provides.
#pragma once

#include <cuda_runtime_api.h>

#include <heddle/device.hpp>
#include <heddle/types.hpp>
#include <limits>

#define HEDDLE_PLATFORM "cuda"
#define HEDDLE_VENDOR_BLAS "cublas"
#define HEDDLE_RUNTIME(name) cuda##name

namespace heddle::detail::gpu::platform {

inline constexpr DeviceKind kind = DeviceKind::cuda;
inline constexpr const char* runtime_name = "CUDA";

inline constexpr int most_shared_bytes = 99 << 10;
inline constexpr int most_argument_bytes = 32764;
constexpr Index most_blocks(int /*threads*/) { return std::numeric_limits<int>::max(); }

inline constexpr bool has_cooperative_launch = true;
inline constexpr bool has_named_barriers = true;
inline constexpr bool signals_completion = true;

inline cudaStream_t null_stream() { return cudaStreamLegacy; }

inline cudaError_t allocate_pinned(void** data, std::size_t bytes) {
  return cudaHostAlloc(data, bytes, cudaHostAllocPortable | cudaHostAllocMapped);
}
inline cudaError_t free_pinned(void* data) { return cudaFreeHost(data); }

}  // namespace heddle::detail::gpu::platform
