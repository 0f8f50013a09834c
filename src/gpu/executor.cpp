#include "gpu/executor.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <set>

#include "core/fail.hpp"
#include "core/small_call_encoder.hpp"
#include "core/spin_lock.hpp"
#include "gpu/factor/limits.hpp"
#include "gpu/family.hpp"
#include "gpu/kernels.hpp"
#include "gpu/result_slot.hpp"
#include "gpu/vendor/library.hpp"
#include "gpu/vendor/routines.hpp"

namespace heddle::detail::gpu {

namespace {

std::string_view execute(const Map& call, const Target& target) {
  const MapKernel kernel = choose(call);
  kernel.launch(call, target);
  return kernel.name;
}

std::string_view execute(const Matvec& call, const Target& target) {
  if (has_small_items(call.a, call.x, call.y)) {
    launch_small_batch({Math::ieee, call.alpha, call.a, call.x, call.beta, call.y, call.batch}, target);
    return HEDDLE_PLATFORM ".small";
  }
  if (suits_dense_kernel(call, target.chip)) return launch_dense_matvec(call, target), HEDDLE_PLATFORM ".vector";
  run(call, target);
  return HEDDLE_PLATFORM ".general";
}

std::string_view execute(const Transfer& call, const Target& target) {
  const bool dense = call.height == 1 || (call.to_pitch == call.width && call.from_pitch == call.width);
  if (dense) {
    check(api::memcpy_async(call.to, call.from, call.width * call.height, api::any_direction, target.stream),
          "copying");
  } else if (std::max(call.to_pitch, call.from_pitch) <= target.chip.max_pitch) {
    check(api::memcpy_2d_async(call.to, call.to_pitch, call.from, call.from_pitch, call.width, call.height,
                               api::any_direction, target.stream),
          "copying");
  } else {
    for (std::size_t index = 0; index < call.height; ++index) {
      const Transfer part = call.run(index);
      check(api::memcpy_async(part.to, part.from, part.width, api::any_direction, target.stream), "copying");
    }
  }
  return "memcpy";
}

std::string_view execute(const Reduce& call, const Target& target) {
  if (!call.to_host) {
    run(call, target);
    return HEDDLE_PLATFORM ".general";
  }
  const auto size = static_cast<std::size_t>(size_of(call.result.type));
  const auto count = static_cast<std::size_t>(call.batch);
  const ResultSlot slot;
  Workspace workspace(target);
  const bool fits = count * size <= ResultSlot::bytes;
  Reduce staged = call;
  staged.result =
      dense(fits ? slot.data() : workspace.require(call.batch * size_of(call.result.type)), call.result.type, 1, 1);
  run(staged, target);
  const Transfer results{call.result.data, staged.result.data, size, count, call.result.batch_stride * size, size};
  if (!fits) execute(results, target);
  check(api::stream_synchronize(target.stream), "running a reduction");
  for (std::size_t item = 0; fits && item < count; ++item)
    std::memcpy(results.run(item).to, results.run(item).from, size);
  return HEDDLE_PLATFORM ".general";
}

std::string_view execute(const TriangleBlock& call, const Target& target) {
  run(call, target);
  return HEDDLE_PLATFORM ".triangle";
}

std::string_view execute(const Factor& call, const Target& target) {
  run(call, target);
  return HEDDLE_PLATFORM ".panel";
}

template <class Call>
std::string_view execute(const Call& call, const Target& target) {
  run(call, target);
  return HEDDLE_PLATFORM ".general";
}

}  // namespace

void StreamExecutor::reserve_for_products(Type type, Index k) {
  if (target_.fallback == nullptr) target_.fallback = fallback_.require(min_workspace(target_.chip, type, k));
}

std::string_view StreamExecutor::try_factor(const Factor& step) {
  return fits_one_kernel(step, target_.chip) ? run(step) : std::string_view();
}

Index StreamExecutor::workspace_for(const Decomposition& step) { return vendor::workspace_for(step, target_); }
void StreamExecutor::decompose(const Decomposition& step) { vendor::decompose(step, target_); }

PackedOperand::Format StreamExecutor::packed_format(const Operand& lines, Math math) {
  if (own_family().pack == nullptr) return PackedOperand::none;
  const auto format = [&] { return plan_for(product_by_many(lines, math)).packed_format; };
  // The plans change once the vendor's library is known to be missing.
  if (format() == PackedOperand::signed_residues) vendor::open_library();
  return format();
}

Index StreamExecutor::triangle_edge(Type type, bool solves) const { return gpu::triangle_edge(type, solves); }

bool StreamExecutor::supports_block_triangular(const Matmul& call) const {
  if (host_edge_ > 0 || choose(call, target_.chip).launch == nullptr) return false;
  if (choose(call, target_.chip).is_emulation) return true;
  // Otherwise halving the triangle may leave a general product that is large enough to emulate.
  Matmul half =
      call.a.is_triangular() ? call.block(0, 0, call.m() / 2, call.n()) : call.block(0, 0, call.m(), call.n() / 2);
  half.a = half.a.plain().block(0, 0, half.m(), call.k() / 2);
  half.b = half.b.plain().block(0, 0, call.k() / 2, half.n());
  const Plan general = choose(half, target_.chip);
  return !general.is_emulation || general.seconds > 0.4 * choose(call, target_.chip).seconds;
}

std::string_view StreamExecutor::try_trmm(const Matmul& call) {
  const KernelFamily& family = own_family();
  const bool is_done = family.try_trmm != nullptr && supports_block_triangular(call) &&
                       choose(call, target_.chip).name == family.whole_call_kernel && family.try_trmm(call, target_);
  return is_done ? family.whole_call_kernel : std::string_view();
}

Plan StreamExecutor::plan_for(const Matmul& call) const {
  return host_edge_ > 0 ? choose_for_host_tile(call, host_edge_, target_.chip) : choose(call, target_.chip);
}

std::string_view StreamExecutor::multiply(const Matmul& call) {
  const Plan plan = plan_for(call);
  if (!plan.takes_batches && call.batch > 1) reserve_for_products(call.a.type, call.k());
  gpu::run(call, plan, target_);
  has_used_vendor_ = has_used_vendor_ || plan.name.starts_with(vendor::kernel_name);
  return plan.name;
}

std::string_view StreamExecutor::described(std::string_view kernel) const {
  if (!has_used_vendor_ || kernel.starts_with(vendor::kernel_name)) return kernel;
  struct Names {
    SpinLock lock;
    std::set<std::string> all;
  };
  auto& names = immortal<Names>();
  const std::lock_guard guard(names.lock);
  return *names.all.insert(std::string(kernel) + '+' + std::string(vendor::kernel_name)).first;
}

// If the vendor's library declines a step, the rest of the call goes without it.
template <class F>
std::string_view StreamExecutor::with_fallback(F f) {
  try {
    return f();
  } catch (const vendor::Declined&) {
    target_.chip.vendor = nullptr;
    return f();
  }
}

std::string_view StreamExecutor::run(const Step& step) {
  const auto run_call = [&]<class Call>(const Call& call) {
    if constexpr (std::is_same_v<Call, Matmul>) {
      return multiply(call);
    } else {
      return execute(call, target_);
    }
  };
  return with_fallback([&] { return std::visit(run_call, step); });
}

std::string_view StreamExecutor::run_in_runs(const Matmul& call) {
  target_.chip.sums_in_runs = call.math != Math::tf32;
  const std::string_view kernel = run(call);
  target_.chip.sums_in_runs = false;
  return kernel;
}

std::string_view StreamExecutor::run_rank2k(const Matmul& first, const Matmul& mirror) {
  return with_fallback([&] {
    if (host_edge_ > 0) return Executor::run_rank2k(first, mirror);
    if (vendor::takes_rank2k(first, target_.chip)) return vendor::launch_rank2k(first, target_), vendor::kernel_name;
    const KernelFamily& family = own_family();
    const bool is_done = family.try_rank2k != nullptr && choose(first, target_.chip).name == family.whole_call_kernel &&
                         family.try_rank2k(first, mirror, target_);
    return is_done ? family.whole_call_kernel : Executor::run_rank2k(first, mirror);
  });
}

}  // namespace heddle::detail::gpu
