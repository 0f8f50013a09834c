/// Feeds the pipeline operands that it reads as they are, copying one first only if TMA cannot address it.
#pragma once

#include <cstddef>

#include "cuda/sm90/tensor_map.hpp"
#include "cuda/workspace.hpp"

namespace heddle::detail::cuda::sm90 {

/// The workspace that an aligned copy of x takes.
Index aligned_bytes(const Operand& x);

/// Copies x to `workspace` with each column aligned, unless alpha turns out to be 0, and describes the copy.
Operand aligned_copy(const Operand& x, const Coefficient& alpha, std::byte* workspace, const Target& target);

/// Calls run(block, a, b, a_is_k_major, b_is_k_major) for blocks that cover C. `a` and `b` have a row for each line,
/// and the last two are std::bool_constants.
template <class Run>
void run_aligned(const Matmul& call, const Target& target, Run run) {
  const bool copy_a = !suits_tma(call.a);
  const bool copy_b = !suits_tma(call.b);
  const auto bytes_for_a = [&](const Matmul& block) { return copy_a ? aligned_bytes(block.a) : 0; };
  const auto bytes_for = [&](const Matmul& block) {
    return bytes_for_a(block) + (copy_b ? aligned_bytes(block.b) : 0);
  };

  run_in_blocks(call, target, bytes_for, [&](const Matmul& block, std::byte* workspace) {
    const Operand a = copy_a ? aligned_copy(block.a, call.alpha, workspace, target) : block.a;
    const Operand b = copy_b ? aligned_copy(block.b, call.alpha, workspace + bytes_for_a(block), target) : block.b;
    const auto with_a = [&](auto a_is_k_major) {
      if (b.row_stride == 1) return run(block, a, b.transposed(), a_is_k_major, std::true_type{});
      return run(block, a, b.transposed(), a_is_k_major, std::false_type{});
    };
    return a.col_stride == 1 ? with_a(std::true_type{}) : with_a(std::false_type{});
  });
}

}  // namespace heddle::detail::cuda::sm90
