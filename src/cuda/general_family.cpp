// The kernels that run on every supported GPU, and take any product.

#include "cuda/family.hpp"
#include "cuda/kernels.hpp"

namespace heddle::detail::cuda {
namespace {

// These kernels have no cost model, so they take only what the families before them have declined.
void add_plans(const MatmulProblem& problem, std::vector<Plan>& plans) {
  if (!plans.empty() || problem.is_block_triangular()) return;
  plans.push_back(problem.is_small && problem.kernel.empty() ? small_plan
                                                             : Plan{"cuda.general", launch_general_matmul});
}

}  // namespace

constexpr KernelFamily general_family{
    .add_plans = add_plans,
    .has_kernel = [](std::string_view /*name*/) { return false; },
    .min_workspace = [](Type /*type*/, Index /*k*/) { return Index{0}; },
};

}  // namespace heddle::detail::cuda
