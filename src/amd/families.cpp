// An AMD GPU has no tuned kernels of heddle's, so rocBLAS takes every product that it can and that is not small.

#include "core/small_call_encoder.hpp"
#include "gpu/family.hpp"
#include "gpu/vendor/library.hpp"
#include "gpu/vendor/routines.hpp"

namespace heddle::detail::gpu {
namespace {

// All the tiles of a product on host operands must sum in one order, which rocBLAS does not promise.
void add_plans(const MatmulProblem& p, std::vector<Plan>& plans) {
  if (p.suits_vendor && p.kernel.empty() && !p.is_host_tile)
    plans.push_back({.name = vendor::kernel_name, .launch = vendor::launch});
}

constexpr KernelFamily vendor_family{
    .add_plans = add_plans,
    .has_kernel = [](std::string_view name) { return name == vendor::kernel_name; },
    // Where its own workspace is lacking, it declines.
    .min_workspace = [](Type /*type*/, Index /*k*/) { return Index{0}; },
};

}  // namespace

constexpr std::array<const KernelFamily*, 4> all_families{nullptr, nullptr, &vendor_family, &general_family};

bool vendor::takes_rank2k(const Matmul& call, const Chip& chip) {
  return chip.vendor != nullptr && !is_missing() && can_express_rank2k(call) &&
         !has_small_items(call.a, call.b, call.c);
}

}  // namespace heddle::detail::gpu
