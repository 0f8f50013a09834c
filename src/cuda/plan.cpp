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

// For small items. A lone one must give the bits that it would when merged. Tuned on an H100.
bool is_worth_tiles(const Matmul& call) {
  const Index most_area = call.a.type == Type::f32 || call.a.type == Type::f64 ? 64 * 64 : 32 * 32;
  return call.batch > 1 && std::min(call.m(), call.n()) >= 16 && call.m() * call.n() > most_area &&
         call.volume() * static_cast<double>(call.batch) >= 0x1p24;
}

bool is_preferred(std::string_view kernel) {
  static const std::string names = text(',', environment("HEDDLE_KERNEL"), ',');
  return names.size() > 2 && names.find(text(',', kernel, ',')) != std::string::npos;
}

}  // namespace

std::vector<Plan> plans_for(const Matmul& call, const Chip& chip, Index room) {
  const bool is_small = has_small_items(call.a, call.b, call.c);
  if (is_small && !is_worth_tiles(call)) return {small};
  std::vector<Plan> plans;
  if (chip.sm == 90) plans = sm90::plans_for(call, chip, room);
  if (plans.empty()) plans.push_back(is_small ? small : general);
  return plans;
}

Plan choose(const Matmul& call, const Chip& chip, Index room) {
  const auto rank = [](const Plan& plan) { return std::pair(!is_preferred(plan.name), plan.seconds); };
  return std::ranges::min(plans_for(call, chip, room), {}, rank);
}

}  // namespace heddle::detail::cuda
