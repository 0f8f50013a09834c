#pragma once

#include <vector>

#include "cuda/plan.hpp"

namespace heddle::detail::cuda::sm90 {

/// The plans that Hopper's own kernels offer, with their estimated times. There may be none.
std::vector<Plan> plans_for(const Matmul& call, const Chip& chip, Index room);

}  // namespace heddle::detail::cuda::sm90
