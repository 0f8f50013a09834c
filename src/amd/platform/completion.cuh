#pragma once

#include "gpu/launch.cuh"

namespace heddle::detail::gpu {

static_assert(!platform::signals_completion);
__device__ inline void signal_end(const Completion& /*completion*/) {}

}  // namespace heddle::detail::gpu
