#include "cuda/launch.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>

#include "cuda/driver.hpp"

namespace heddle::detail::cuda {
namespace {

// The driver's name for a kernel, which serves on every GPU. Launching by it spares the runtime's own search and lock.
CUfunction handle_of(const void* kernel) {
  struct Known {
    const void* kernel;
    cudaKernel_t handle;
  };
  static thread_local std::array<Known, 31> recent{};
  Known& known = recent[reinterpret_cast<std::uintptr_t>(kernel) % recent.size()];
  if (known.kernel != kernel) {
    known.kernel = nullptr;
    check(cudaGetKernel(&known.handle, kernel), "loading a kernel");
    known.kernel = kernel;
  }
  return reinterpret_cast<CUfunction>(known.handle);
}

}  // namespace

void launch_by_address(const void* kernel, const Grid& grid, cudaStream_t stream, void** arguments) {
  if (grid.shared_bytes > 0) {
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, grid.shared_bytes),
          "loading a kernel");
  }
  const auto across = static_cast<unsigned>(std::min<Index>(grid.blocks, std::numeric_limits<int>::max()));
  const auto down = static_cast<unsigned>(std::min<Index>(grid.batch, std::numeric_limits<std::uint16_t>::max()));
  check(driver().launch_kernel(handle_of(kernel), across, down, 1, grid.threads, 1, 1, grid.shared_bytes, stream,
                               arguments, nullptr),
        "launching a kernel");
}

}  // namespace heddle::detail::cuda
