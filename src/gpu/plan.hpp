/// A plan says how a product is to be computed: a kernel, a tile shape and a split-k.
#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "core/call.hpp"
#include "core/fail.hpp"
#include "gpu/target.hpp"

namespace heddle::detail::gpu {

/// The part of C that one thread block computes at a time.
struct Tile {
  int rows = 0;
  int cols = 0;

  constexpr bool operator==(const Tile&) const = default;
};

struct Plan {
  std::string_view name;
  void (*launch)(const Matmul&, const Plan&, const Target&) = nullptr;
  bool takes_batches = true;  ///< Otherwise it is launched for each item.
  Tile tile{};
  int cluster = 1;                  ///< Blocks side by side that share their panel of A.
  int split_k = 1;                  ///< The number of slices of k that are summed separately, and then added in order.
  bool reduces_in_cluster = false;  ///< Otherwise a second kernel adds the slices' partial sums, from workspace.
  double seconds = 0;               ///< An estimate.
  bool is_emulation = false;
  PackedOperand::Format packed_format = PackedOperand::none;
  /// If one is set, the plan covers only that many of C's first rows or columns, which fill whole waves of tiles. It
  /// then needs no workspace. Smaller tiles of the same kernel compute the rest, with the same bits.
  Index rows = 0;
  Index cols = 0;

  [[nodiscard]] int cluster_split_k() const { return reduces_in_cluster ? split_k : 1; }
  [[nodiscard]] int workspace_split_k() const { return reduces_in_cluster ? 1 : split_k; }
  [[nodiscard]] bool is_partial() const { return rows + cols > 0; }
};

/// The one of `kernels` that has this tile.
template <class Kernel>
const Kernel& with_tile(std::initializer_list<Kernel> kernels, Tile tile) {
  const auto found = std::ranges::find(kernels, tile, &Kernel::tile);
  if (found == kernels.end()) fail(Status::device_failure, "no kernel has tiles of ", tile.rows, " by ", tile.cols);
  return *found;
}

/// Whether a name in HEDDLE_KERNEL is the kernel's, such as sm90.split, or that of its family, such as sm90.
constexpr bool names_kernel(std::string_view name, std::string_view kernel) {
  return name == kernel || name == kernel.substr(0, kernel.find('.'));
}

/// Whether HEDDLE_KERNEL names it, or its family.
bool is_preferred(std::string_view kernel);

/// The kernel for small products and their batches, which runs on every GPU.
extern const Plan small_plan;

/// Every plan that keeps the call's error bound. There is none only for a block-triangular product.
std::vector<Plan> plans_for(const Matmul& call, const Chip& chip);

/// The fastest of them, or of those that HEDDLE_KERNEL names. Free memory and other threads play no part, so results
/// repeat. If there is none, the result has no launch.
Plan choose(const Matmul& call, const Chip& chip);

/// The plan for one tile of a product on host operands. Its kernel depends only on the types, k and the shorter side of
/// the whole C, and has no split-k, so that equal rows and columns get equal bits in every tile.
Plan choose_for_host_tile(const Matmul& call, Index edge, const Chip& chip);

/// A product of these lines by very many others, to plan for.
Matmul product_by_many(const Operand& lines, Math math);

void run(const Matmul& call, const Plan& plan, const Target& target);

void launch_general_matmul(const Matmul& call, const Plan& plan, const Target& target);

}  // namespace heddle::detail::gpu
