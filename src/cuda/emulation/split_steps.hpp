/// The steps on either side of the split FP32 product, and the workspace that joins them.
#pragma once

#include <cstdint>

#include "gpu/plan.hpp"
#include "gpu/refusals.hpp"
#include "kernels/split.hpp"

namespace heddle::detail::gpu {

/// One stage of a mainloop carries this many values of each line, as their high and low halves.
inline constexpr int split_group = witness::group;
/// The most values of k that tensor cores sum before an FP32 add takes over. Packed lines are padded to a multiple of
/// it.
inline constexpr int split_run = 64;

/// A chunk is eight halves of each of eight lines, in 128 bytes. For each stage, eight packed lines have four chunks of
/// one kind of half and then four of the other: lows first in A, and highs first in B. Each chunk is one row of a
/// panel, and is stored so that the panel's swizzle puts its lines in order.
inline constexpr int chunk_edge = 8;
inline constexpr int half_chunks = split_group / chunk_edge;

/// Witnesses are looked for in at most this many runs of a line, evenly spaced.
inline constexpr int most_sampled_runs = 16;

/// What the first pass finds in one run of a line.
struct alignas(8) RunStats {
  std::uint32_t peak;  ///< The bits of the largest magnitude. NaN counts as largest.
  float mean;          ///< Of the magnitudes.
};

/// What packing learns about one line.
struct alignas(16) SplitLine {
  std::uint32_t traits;
  std::uint32_t solids;  ///< The number of its sampled values that reach its level.
  int first_run;         ///< Outside these runs it is all zeros.
  int end_run;
  std::uint32_t faint;  ///< How many values are too small for f16 to hold well enough.
  int shift;
  float level;
  int padding;  ///< Explicit padding; see witness::Masks.
};

/// One operand on its way to the tensor cores. A complex line is packed as its real and imaginary parts in turn. One of
/// A is packed twice, so that its products with a line of B are the two parts of their complex product.
struct SplitOperand {
  Operand source;  ///< With a row for each line.
  Operand packed;  ///< f16 and k-major, with as many rows as packed lines, rounded up to whole chunks.
  int runs;
  int sample_shift;  ///< One run in 2^sample_shift is sampled.
  int padded_lines;  ///< The arrays below have room for this many, which make whole tiles.
  RunStats* run_stats;
  SplitLine* lines;
  split::Scale* scales;
  witness::Masks* samples;
  std::uint64_t* nonzeros;  ///< A bit for each value.

  [[nodiscard]] constexpr int sampled_groups() const {
    return (((runs - 1) >> sample_shift) + 1) * (split_run / split_group);
  }

  [[nodiscard]] constexpr RunStats& stats_of(Index line, int run) const { return run_stats[line * runs + run]; }
  [[nodiscard]] constexpr witness::Masks& sample(Index line, Index group) const {
    return samples[group * padded_lines + line];
  }
  [[nodiscard]] constexpr std::uint64_t& nonzero(Index line, Index run) const {
    return nonzeros[run * padded_lines + line];
  }
};

/// All that the steps of one product share. If A and B are one matrix, they differ only in `packed`.
struct SplitJob {
  Matmul call;
  SplitOperand operands[2];
  split::Guard guard;
  Refusals refusals;

  [[nodiscard]] constexpr bool is_gram() const { return operands[0].lines == operands[1].lines; }
};

/// What the product's epilogue needs.
struct SplitArguments {
  const split::Scale* rows;
  const split::Scale* cols;
  Refusals refusals;
};

/// Multiplies the packed operands in the squares that the guard has accepted. It is the only part that differs between
/// kernel families. With split-k, `product` writes the partial sums.
using SplitProduct = void (*)(const Matmul& product, const SplitJob& job, const Plan& plan, const Target& target);

/// The whole method, around one family's kernels.
void run_split(const Matmul& call, const Plan& plan, const Target& target, SplitProduct multiply, Repair repair);

/// Scales and splits both operands, and zeroes the flags of the refusals. If alpha is 0, every line counts as zeros.
void pack_split(const SplitJob& job, const Target& target);

/// Writes the lines' scales, and refuses the elements that lack witnesses.
void guard_split(const SplitJob& job, const Target& target);

/// Computes in plain FP32 the refused elements that have few nonzero terms, and clears their bits.
void repair_sparse(const SplitJob& job, const Target& target);

}  // namespace heddle::detail::gpu
