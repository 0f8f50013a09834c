// The kernels that run on every supported GPU, and take any product.

#include "gpu/family.hpp"
#include "gpu/kernels.hpp"
#include "gpu/workspace.hpp"

namespace heddle::detail::gpu {
namespace {

// These kernels have no cost model, so they take only what the families before them have declined.
void add_plans(const MatmulProblem& problem, std::vector<Plan>& plans) {
  if (!plans.empty() || problem.is_block_triangular()) return;
  plans.push_back(problem.is_small && problem.kernel.empty() ? small_plan
                                                             : Plan{HEDDLE_PLATFORM ".general", launch_general_matmul});
}

}  // namespace

constexpr KernelFamily general_family{
    .add_plans = add_plans,
    .has_kernel = [](std::string_view /*name*/) { return false; },
    // Its products need none, but a solver's triangular solves for one vector fall back on the same memory.
    .min_workspace = [](Type type, Index k) { return workspace_alignment + 16 * size_of(type) * k; },
};

}  // namespace heddle::detail::gpu
