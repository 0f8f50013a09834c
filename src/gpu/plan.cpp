#include "gpu/plan.hpp"

#include <array>

#include "core/names.hpp"
#include "core/process.hpp"
#include "core/small_call_encoder.hpp"
#include "gpu/family.hpp"
#include "gpu/kernels.hpp"

namespace heddle::detail::gpu {
namespace {

// A lone small product must give the bits that it would when merged, so only a large batch of them may use a tiled
// kernel. Tuned on an H100.
bool needs_small_kernel(const Matmul& call) {
  const Index most_area = call.a.type == Type::f32 || call.a.type == Type::f64 ? 64 * 64 : 32 * 32;
  const bool is_worth_tiles = call.batch > 1 && std::min(call.m(), call.n()) >= 16 && call.m() * call.n() > most_area &&
                              call.volume() * static_cast<double>(call.batch) >= 0x1p24;
  return !is_worth_tiles && !call.is_block_triangular() && has_small_items(call.a, call.b, call.c);
}

// The kernels that HEDDLE_KERNEL names.
struct PreferredKernels {
  PreferredKernels() {
    for (const std::string_view name : names) {
      const auto has_it = [&](const KernelFamily* family) { return family != nullptr && family->has_kernel(name); };
      if (std::ranges::none_of(all_families, has_it))
        warn(text("HEDDLE_KERNEL names '", name, "', which is no kernel family or product kernel"));
    }
  }

  std::string list = environment("HEDDLE_KERNEL");
  std::vector<std::string_view> names = items_of(list);
};

std::vector<Plan> plans_of_all_families(const MatmulProblem& problem) {
  std::vector<Plan> plans;
  for (const Family id : problem.model->families) kernel_family(id).add_plans(problem, plans);
  return plans;
}

// Costing the plans takes as long as a launch, and programs repeat their shapes, so each thread caches its choices. The
// steps of one call often share a shape, so each shape has a few entries.
Plan fastest(const MatmulProblem& problem) {
  struct Entry {
    MatmulProblem problem;
    Plan plan;
  };
  struct Bucket {
    std::array<Entry, 4> entries;
    std::size_t oldest = 0;
  };
  static thread_local std::array<Bucket, 13> cache;
  Bucket& bucket = cache[static_cast<std::size_t>(problem.m + 3 * problem.n + 7 * problem.k) % cache.size()];
  if (const auto* found = std::ranges::find(bucket.entries, problem, &Entry::problem); found != bucket.entries.end())
    return found->plan;
  const std::vector<Plan> plans = plans_of_all_families(problem);
  const auto rank = [](const Plan& plan) { return std::pair(!is_preferred(plan.name), plan.seconds); };
  Entry& entry = bucket.entries.at(bucket.oldest++ % bucket.entries.size());
  entry = {problem, plans.empty() ? Plan{} : std::ranges::min(plans, {}, rank)};
  return entry.plan;
}

}  // namespace

bool is_preferred(std::string_view kernel) {
  return std::ranges::any_of(immortal<PreferredKernels>().names,
                             [&](std::string_view name) { return names_kernel(name, kernel); });
}

constexpr Plan small_plan{HEDDLE_PLATFORM ".small", [](const Matmul& call, const Plan& /*plan*/, const Target& target) {
                            launch_small_batch(call, target);
                          }};

Index min_workspace(const Chip& chip, Type type, Index k) {
  Index bytes = 0;
  for (const Family id : chip.model->families) bytes = std::max(bytes, kernel_family(id).min_workspace(type, k));
  return bytes;
}

std::vector<Plan> plans_for(const Matmul& call, const Chip& chip) {
  return needs_small_kernel(call) ? std::vector{small_plan} : plans_of_all_families({call, chip});
}

Plan choose(const Matmul& call, const Chip& chip) {
  return needs_small_kernel(call) ? small_plan : fastest({call, chip});
}

Plan choose_for_host_tile(const Matmul& call, Index edge, const Chip& chip) {
  return fastest({call, chip, fastest(MatmulProblem(call, chip).typical_host_tile(edge)).name});
}

Matmul product_by_many(const Operand& lines, Math math) {
  constexpr Index many = 16384;
  const Type result = lines.type == Type::i8 ? Type::i32 : lines.type;
  return {math,  constant(1),
          lines, dense(nullptr, lines.type, lines.cols, many),
          {},    dense(nullptr, result, lines.rows, many)};
}

void run(const Matmul& call, const Plan& plan, const Target& target) {
  if (plan.is_partial()) {
    // The remainder goes first, so that nothing has been written if it finds no workspace.
    const Matmul remainder = call.block(plan.rows, plan.cols, call.m() - plan.rows, call.n() - plan.cols);
    const Plan thin = fastest({remainder, target.chip, plan.name});
    thin.launch(remainder, thin, target);
    plan.launch(call.block(0, 0, plan.rows > 0 ? plan.rows : call.m(), plan.cols > 0 ? plan.cols : call.n()), plan,
                target);
  } else if (plan.takes_batches) {
    plan.launch(call, plan, target);
  } else {
    for (Index item = 0; item < call.batch; ++item) plan.launch(call.item(item), plan, target);
  }
}

}  // namespace heddle::detail::gpu
