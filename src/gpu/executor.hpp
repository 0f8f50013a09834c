#pragma once

#include "core/backend.hpp"
#include "gpu/factor/limits.hpp"
#include "gpu/family.hpp"
#include "gpu/workspace.hpp"

namespace heddle::detail::gpu {

/// Puts each step on a stream. It lives inside a Context::Scope.
class StreamExecutor final : public Executor {
 public:
  explicit StreamExecutor(const Target& target) : target_(with_arena(target)), scratch_(target_), fallback_(target_) {}

  std::string_view run(const Step& step) override;
  std::string_view run_rank2k(const Matmul& first, const Matmul& mirror) override;
  std::string_view run_in_runs(const Matmul& call) override;
  std::string_view try_trmm(const Matmul& call) override;
  std::string_view try_factor(const Factor& step) override;
  [[nodiscard]] bool factors_trapezoids() const override { return true; }
  [[nodiscard]] Index widest_exchange() const override { return widest_exchanged_block; }
  [[nodiscard]] Index workspace_for(const Decomposition& step) override;
  void decompose(const Decomposition& step) override;
  [[nodiscard]] PackedOperand::Format packed_format(const Operand& lines, Math math) override;
  Index pack(const PackedOperand& x) override { return own_family().pack(x, target_); }
  void use_packed(const PackedOperand& x) override { target_.packed = &x; }
  [[nodiscard]] void* scratch(Index bytes) override { return scratch_.require(bytes); }
  void reserve_for_products(Type type, Index k) override;
  [[nodiscard]] Index triangle_edge(Type type, bool solves) const override;
  [[nodiscard]] bool supports_block_triangular(const Matmul& call) const override;

  /// The name of a call's main kernel, with the likes of "+cublas" if the vendor's library ran only other steps.
  [[nodiscard]] std::string_view described(std::string_view kernel) const;

  void begin_host_tile(Index edge) override {
    host_edge_ = edge;
    target_.wants_fine_moduli = true;
  }
  void begin_solver() override { target_.wants_fine_moduli = true; }
  void use_workspace(std::byte* memory, Index bytes) override { arena_ = {memory, bytes}; }

 private:
  Target with_arena(Target target) {
    target.arena = &arena_;
    return target;
  }
  [[nodiscard]] Plan plan_for(const Matmul& call) const;
  std::string_view multiply(const Matmul& call);
  [[nodiscard]] const KernelFamily& own_family() const { return kernel_family(target_.chip.model->families.front()); }
  template <class F>
  std::string_view with_fallback(F f);

  Arena arena_;
  Index host_edge_ = 0;  // Positive in a host tile.
  bool has_used_vendor_ = false;
  Target target_;
  Workspace scratch_;
  Workspace fallback_;
};

}  // namespace heddle::detail::gpu
