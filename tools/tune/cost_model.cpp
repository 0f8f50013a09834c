// The planner's cost model as a library that fit.py can load.

#include "cuda/gemm/cost_model.hpp"

#include <cstddef>

using heddle::detail::gpu::CostInputs;
using heddle::detail::gpu::Costs;

extern "C" [[gnu::visibility("default")]] void heddle_estimate(const Costs* costs, const CostInputs* plans,
                                                               std::size_t count, double* microseconds) {
  for (std::size_t plan = 0; plan < count; ++plan) microseconds[plan] = estimate_microseconds(*costs, plans[plan]);
}
