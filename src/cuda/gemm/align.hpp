/// Copies the operands that a tensor-core mainloop cannot read in place.
#pragma once

#include <functional>

#include "gpu/plan.hpp"
#include "gpu/problem.hpp"

namespace heddle::detail::gpu {

/// The tensor cores take i8 and TF32 operands only if they are k-major.
constexpr bool needs_k_major(Type type) { return type == Type::i8 || type == Type::f32; }

constexpr bool needs_copy(Type type, OperandLayout layout) {
  return !layout.is_aligned || (needs_k_major(type) && !layout.is_k_major);
}

/// Calls launch(product, a, b) for the blocks that make up the call, with the plan's split-k. `a` and `b` are the
/// product's operands or their copies, each with a row for each line.
void run_aligned(const Matmul& call, const Plan& plan, const Target& target,
                 const std::function<void(const Matmul&, const Operand&, const Operand&)>& launch);

}  // namespace heddle::detail::gpu
