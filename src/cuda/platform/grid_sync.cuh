#pragma once

#include <cooperative_groups.h>

namespace heddle::detail::gpu {

/// A barrier for all the blocks of a cooperative launch.
__device__ __forceinline__ void sync_grid() { cooperative_groups::this_grid().sync(); }

}  // namespace heddle::detail::gpu
