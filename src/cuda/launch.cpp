#include "cuda/launch.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>

#include "cuda/driver.hpp"

namespace heddle::detail::cuda {
namespace {

// The driver's name for a kernel, which serves on every GPU. Launching by it spares the runtime's own search and lock.
CUfunction handle_of(const void* kernel, int shared_bytes, const Target& target) {
  struct Known {
    const void* kernel;
    cudaKernel_t handle;
    cudaMemPool_t sized_on;  // Names the GPU that last allowed it its shared memory.
  };
  static thread_local std::array<Known, 127> recent{};
  Known& known = recent[reinterpret_cast<std::uintptr_t>(kernel) % recent.size()];
  if (known.kernel != kernel) {
    known = {};
    check(cudaGetKernel(&known.handle, kernel), "loading a kernel");
    known.kernel = kernel;
  }
  if (shared_bytes > 0 && known.sized_on != target.pool) {
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes), "loading a kernel");
    known.sized_on = target.pool;
  }
  return reinterpret_cast<CUfunction>(known.handle);
}

}  // namespace

void launch_by_address(const void* kernel, const Grid& grid, const Target& target, void** arguments) {
  std::array<CUlaunchAttribute, 2> attributes{};
  unsigned count = 0;
  if (grid.cluster > 0) {
    attributes[count].id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
    attributes[count++].value.clusterDim = {static_cast<unsigned>(grid.cluster), 1, 1};
  }
  if (grid.early) {
    attributes[count].id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
    attributes[count++].value.programmaticStreamSerializationAllowed = 1;
  }
  const CUlaunchConfig config{
      .gridDimX = static_cast<unsigned>(std::min<Index>(grid.blocks, std::numeric_limits<int>::max())),
      .gridDimY = static_cast<unsigned>(std::min<Index>(grid.batch, std::numeric_limits<std::uint16_t>::max())),
      .gridDimZ = 1,
      .blockDimX = static_cast<unsigned>(grid.threads),
      .blockDimY = 1,
      .blockDimZ = 1,
      .sharedMemBytes = static_cast<unsigned>(grid.shared_bytes),
      .hStream = target.stream,
      .attrs = attributes.data(),
      .numAttrs = count};
  check(driver().launch_kernel(&config, handle_of(kernel, grid.shared_bytes, target), arguments, nullptr),
        "launching a kernel");
}

}  // namespace heddle::detail::cuda
