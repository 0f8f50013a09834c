/// HIP, as the shared GPU layer sees it. gpu/runtime.hpp says what a platform provides.
#pragma once

#include <hip/hip_runtime_api.h>

#include <algorithm>
#include <cstdint>
#include <heddle/device.hpp>
#include <heddle/types.hpp>

#define HEDDLE_PLATFORM "hip"
#define HEDDLE_VENDOR_BLAS "rocblas"
#define HEDDLE_RUNTIME(name) hip##name

namespace heddle::detail::gpu::platform {

inline constexpr DeviceKind kind = DeviceKind::hip;
inline constexpr const char* runtime_name = "HIP";

inline constexpr int most_shared_bytes = 64 << 10;
/// The compiler adds 256 bytes of its own to a kernel's arguments, and all must fit in 4 KiB.
inline constexpr int most_argument_bytes = 4096 - 256;
/// The hardware counts a grid's threads, not its blocks, in 32 bits.
constexpr Index most_blocks(int threads) { return std::min<Index>(INT32_MAX, UINT32_MAX / threads); }

inline constexpr bool has_cooperative_launch = false;
inline constexpr bool has_named_barriers = false;
inline constexpr bool signals_completion = false;

/// Runtimes before 6.2 have no hipStreamLegacy.
inline hipStream_t null_stream() { return nullptr; }

/// Unlike registered memory, it has the same address on the host and on every GPU.
inline hipError_t allocate_pinned(void** data, std::size_t bytes) {
  return hipHostMalloc(data, bytes, hipHostMallocPortable | hipHostMallocMapped | hipHostMallocCoherent);
}
inline hipError_t free_pinned(void* data) { return hipHostFree(data); }

}  // namespace heddle::detail::gpu::platform
