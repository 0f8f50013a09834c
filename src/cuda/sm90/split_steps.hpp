/// The steps on either side of the split FP32 product, and the workspace that joins them.
#pragma once

#include <cstdint>

#include "cuda/target.hpp"
#include "kernels/matmul.hpp"
#include "kernels/split.hpp"

namespace heddle::detail::cuda::sm90 {

/// A packed line alternates this many high halves with their low halves, so that one stage carries both.
inline constexpr int split_group = 32;
/// Values of k that the tensor cores sum before an FP32 add takes over. Packed lines are padded to a multiple of it.
inline constexpr int split_run = 64;

/// One operand on its way to the tensor cores.
struct SplitOperand {
  Operand source;      ///< With a row for each line.
  Operand packed;      ///< Likewise; f16, and k-major.
  split::Line* lines;  ///< Zeroed, and padded to whole tiles.
};

/// The elements of C that the guard refused. It starts zeroed.
struct Refusals {
  std::uint32_t* any;
  /// A word for each column of each tile of a TileGrid, with a bit for each row.
  unsigned long long* bits;

  [[nodiscard]] HEDDLE_HD unsigned long long* of_tile(Index tile) const { return bits + tile * general_tile_edge; }
};

/// Scales, splits and surveys both operands, unless alpha turns out to be 0.
void pack_split(const SplitOperand& a, const SplitOperand& b, const Coefficient& alpha, const Target& target);

/// Computes the refused elements in plain FP32.
void repair_refusals(const Matmul& call, const Refusals& refusals, const Target& target);

}  // namespace heddle::detail::cuda::sm90
