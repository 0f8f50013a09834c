#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <limits>

#include "core/portable.hpp"
#include "cuda/driver.hpp"
#include "cuda/target.hpp"

namespace heddle::detail::cuda {

inline constexpr int warp_threads = 32;
inline constexpr unsigned whole_warp = 0xffffffffU;

struct Grid {
  Index blocks = 1;  ///< Cut to CUDA's limit, so a kernel that can pass it strides by gridDim.x.
  int threads = 1;
  int shared_bytes = 0;
};

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), const Grid& grid, const Target& target, const Arguments&... arguments) {
  if (grid.shared_bytes > 0) {
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, grid.shared_bytes),
          "loading a kernel");
  }
  cudaLaunchConfig_t config{};
  config.gridDim.x = static_cast<unsigned>(std::min<Index>(grid.blocks, std::numeric_limits<int>::max()));
  config.gridDim.y = config.gridDim.z = 1;
  config.blockDim = dim3(grid.threads);
  config.dynamicSmemBytes = grid.shared_bytes;
  config.stream = target.stream;
  check(cudaLaunchKernelEx(&config, kernel, arguments...), "launching a kernel");
}

__device__ inline int thread_index() { return static_cast<int>(threadIdx.x); }
__device__ inline int lane_index() { return thread_index() % warp_threads; }
__device__ inline Index grid_thread_index() { return Index{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ inline Index grid_threads() { return Index{gridDim.x} * blockDim.x; }

/// A thread block as the team that runs a portable kernel.
template <class Registers>
struct BlockTeam {
  Registers registers;

  template <class F>
  __device__ __forceinline__ void each(F f) {
    f(thread_index(), registers);
    __syncthreads();
  }
};

}  // namespace heddle::detail::cuda
