#pragma once

#include <array>
#include <vector>

#include "gpu/plan.hpp"
#include "gpu/problem.hpp"

namespace heddle::detail::gpu {

/// The product kernels of one Family. The chip's row in core/chips.cpp lists the families that it can run.
struct KernelFamily {
  /// Appends the family's plans for a product, each with its estimated time. It declines by appending none.
  void (*add_plans)(const MatmulProblem& problem, std::vector<Plan>& plans);
  /// Whether HEDDLE_KERNEL may name this kernel.
  bool (*has_kernel)(std::string_view name);
  /// Enough workspace for the smallest block that run_in_blocks tries, in any of its kernels.
  Index (*min_workspace)(Type type, Index k);

  /// Optional kernels in plain arithmetic that do a whole call, and say whether they took it: a product by a triangle
  /// with its diagonal blocks, and both products of a rank-2k update.
  bool (*try_trmm)(const Matmul& call, const Target& target) = nullptr;
  bool (*try_rank2k)(const Matmul& first, const Matmul& mirror, const Target& target) = nullptr;
  std::string_view whole_call_kernel = "none";
  /// Executor::pack, if any of its plans has a packed format.
  Index (*pack)(const PackedOperand& x, const Target& target) = nullptr;
};

extern const KernelFamily general_family;

/// In the order of Family. Each platform defines it, with null for the families that it lacks.
extern const std::array<const KernelFamily*, 4> all_families;

inline const KernelFamily& kernel_family(Family id) { return *all_families.at(static_cast<std::size_t>(id)); }

/// Enough workspace for any product with this k, in any of the chip's families.
Index min_workspace(const Chip& chip, Type type, Index k);

}  // namespace heddle::detail::gpu
