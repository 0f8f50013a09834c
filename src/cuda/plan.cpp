#include "cuda/plan.hpp"

#include "core/process.hpp"
#include "core/shrink.hpp"
#include "cuda/kernels.hpp"
#include "cuda/sm90/variants.hpp"

namespace heddle::detail::cuda {
namespace {

constexpr Plan general{"cuda.general", launch_general_matmul};
constexpr Plan small{"cuda.small", [](const Matmul& call, const Plan& /*plan*/, const Target& target) {
                       launch_small_batch(call, target);
                     }};

bool is_preferred(std::string_view kernel) {
  static const std::string names = text(',', environment("HEDDLE_KERNEL"), ',');
  return names.size() > 2 && names.find(text(',', kernel, ',')) != std::string::npos;
}

}  // namespace

std::vector<Plan> plans_for(const Matmul& call, const Chip& chip, Index room) {
  // A small call must give the bits that it would when merged.
  if (has_small_items(call.a, call.b, call.c)) return {small};
  std::vector<Plan> plans;
  if (chip.sm == 90) plans = sm90::plans_for(call, chip, room);
  if (plans.empty()) plans.push_back(general);
  return plans;
}

Plan choose(const Matmul& call, const Chip& chip, Index room) {
  const auto rank = [](const Plan& plan) { return std::pair(!is_preferred(plan.name), plan.seconds); };
  return std::ranges::min(plans_for(call, chip, room), {}, rank);
}

}  // namespace heddle::detail::cuda
