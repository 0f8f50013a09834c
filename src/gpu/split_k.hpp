/// Split-k through workspace. The product's kernel writes each slice's partial sums as an item of a batch, and a second
/// kernel adds them.
#pragma once

#include <cstddef>

#include "gpu/plan.hpp"
#include "gpu/refusals.hpp"

namespace heddle::detail::gpu {

class SplitK {
 public:
  SplitK(const Matmul& call, int count, std::byte* workspace = nullptr);

  /// One slice that still goes through workspace, so that its sums are wider than a 16-bit C.
  static SplitK widened(const Matmul& call, std::byte* workspace = nullptr) {
    SplitK whole(call, 1, workspace);
    whole.is_direct_ = false;
    return whole;
  }

  [[nodiscard]] Index bytes() const;

  /// Calls launch(product) once. With split-k, that product writes the partial sums, which are then reduced into C.
  template <class Launch>
  void run(const Target& target, Launch launch, const Refusals& left_out = {}) const {
    if (is_direct_) return launch(call_);
    launch(Matmul{call_.math, call_.alpha.gate(1), call_.a, call_.b, {}, sums_, call_.batch});
    reduce(left_out, target);
  }

 private:
  void reduce(const Refusals& left_out, const Target& target) const;

  const Matmul& call_;
  int count_;
  bool is_direct_ = count_ == 1;
  Operand sums_;
};

/// For a kernel that needs no other workspace: calls launch(product) for the blocks that make up the call.
template <class Launch>
void run_split_k(const Matmul& call, int split_k, const Target& target, Launch launch) {
  if (split_k == 1) return launch(call);
  run_in_blocks(
      call, target, [&](const Matmul& block) { return SplitK(block, split_k).bytes(); },
      [&](const Matmul& block, std::byte* workspace) { SplitK(block, split_k, workspace).run(target, launch); });
}

}  // namespace heddle::detail::gpu
