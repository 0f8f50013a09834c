#include "cuda/launch.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

#include "cuda/driver.hpp"

namespace heddle::detail::gpu {
namespace {

// The driver's name for a kernel on the current GPU. CUDA 13's kernel handles are the driver's own, but 12.6's are not.
CUfunction find_handle(const void* kernel) {
#if CUDART_VERSION >= 13000
  cudaKernel_t handle = nullptr;
  check(cudaGetKernel(&handle, kernel), "loading a kernel");
#else
  cudaFunction_t handle = nullptr;
  check(cudaGetFuncBySymbol(&handle, kernel), "loading a kernel");
#endif
  return reinterpret_cast<CUfunction>(handle);
}

// Launching by a handle spares the runtime's own search and lock.
CUfunction handle_of(const void* kernel, int shared_bytes, const Target& target) {
  struct Known {
    const void* kernel;
    std::uint64_t epoch;
    CUfunction handle;
  };
  static thread_local std::array<Known, 127> recent{};
  Known& known = recent[reinterpret_cast<std::uintptr_t>(kernel) % recent.size()];
  if (known.kernel == kernel && known.epoch == target.epoch) return known.handle;
  if (shared_bytes > 0)
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes), "loading a kernel");
  known = {kernel, target.epoch, find_handle(kernel)};
  return known.handle;
}

}  // namespace

void launch_by_address(const void* kernel, const Grid& grid, const Target& target, void** arguments) {
  std::array<CUlaunchAttribute, 3> attributes{};
  unsigned count = 0;
  if (grid.cluster > 0) {
    attributes[count].id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
    attributes[count++].value.clusterDim = {static_cast<unsigned>(grid.cluster), 1, 1};
  }
  if (grid.is_dependent) {
    attributes[count].id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
    attributes[count++].value.programmaticStreamSerializationAllowed = 1;
  }
  if (grid.is_cooperative) {
    attributes[count].id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
    attributes[count++].value.cooperative = 1;
  }
  const CUlaunchConfig config{.gridDimX = grid.across(),
                              .gridDimY = grid.down(),
                              .gridDimZ = 1,
                              .blockDimX = static_cast<unsigned>(grid.threads),
                              .blockDimY = 1,
                              .blockDimZ = 1,
                              .sharedMemBytes = static_cast<unsigned>(grid.shared_bytes),
                              .hStream = target.stream,
                              .attrs = attributes.data(),
                              .numAttrs = count};
  CUfunction handle = handle_of(kernel, std::max(grid.shared_bytes, grid.most_shared_bytes), target);
  check(driver().launch_kernel(&config, handle, arguments, nullptr), "launching a kernel");
}

}  // namespace heddle::detail::gpu
