#pragma once

#include <cuda_runtime_api.h>

#include <heddle/types.hpp>

namespace heddle::detail::cuda {

struct Grid {
  Index blocks = 1;  ///< Cut to CUDA's limit, so a kernel that can pass it strides by gridDim.x.
  int threads = 1;
  int shared_bytes = 0;
  Index batch = 1;  ///< For a kernel that calls for_each_item.
};

void launch_by_address(const void* kernel, const Grid& grid, cudaStream_t stream, void** arguments);

}  // namespace heddle::detail::cuda
