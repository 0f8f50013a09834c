#pragma once

#include "gpu/launch.cuh"

namespace heddle::detail::gpu {

/// A grid that needs a barrier has one block.
static_assert(!platform::has_cooperative_launch);
__device__ inline void sync_grid() { __syncthreads(); }

}  // namespace heddle::detail::gpu
