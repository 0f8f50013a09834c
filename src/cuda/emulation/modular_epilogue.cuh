/// What a warp does with a strip of sums of byte products, in the modular method. A strip has whole chunks of rows.
#pragma once

#include <bit>

#include "cuda/emulation/modular_steps.hpp"
#include "cuda/emulation/packer.cuh"
#include "cuda/gemm/strip.cuh"

namespace heddle::detail::gpu {

/// The stages that may be summed before the sums must be shortened.
inline constexpr int residue_run_stages = modular::longest_run / row_bytes;

/// Accepts or refuses each element, by its sum of magnitudes.
template <class T, int Count>
__device__ __forceinline__ void guard_strip(const GuardArguments& guard, const Operand& c, Strip<f64> strip,
                                            const std::uint32_t (&sums)[Count]) {
  const auto limits = [](const modular::Line* lines, int line, Index count) {
    return std::bit_cast<modular::GuardLimits>(
        __ldg(reinterpret_cast<const float2*>(&lines[std::min(line, static_cast<int>(count) - 1)].limits)));
  };
  const modular::GuardLimits cols[2] = {limits(guard.cols, strip.col(0), c.cols),
                                        limits(guard.cols, strip.col(2), c.cols)};
  // Four neighbouring lanes hold the rows of one word, in each of two columns.
  constexpr int word_sums = Refusals::word_rows / 2;
#pragma unroll
  for (int e0 = 0; e0 < Count; e0 += word_sums) {
    std::uint32_t refused[2] = {};
#pragma unroll
    for (int e = e0; e < e0 + word_sums; ++e) {
      const int side = Strip<f64>::side(e);
      if (!modular::accepts<T>(sums[e], limits(guard.rows, strip.row(e), c.rows), cols[side]))
        refused[side] |= 1U << Strip<f64>::row_step(e - e0);
    }
#pragma unroll
    for (std::uint32_t& word : refused) {
      word <<= strip.row(0) - strip.i0;
      word |= shuffle(word, lane_index() ^ 1);
      word |= shuffle(word, lane_index() ^ 2);
    }
    const int i = strip.i0 + Strip<f64>::row_step(e0);
    const int side = lane_index() % 4;
    const int j = strip.col(2 * side);
    if (side < 2) guard.refusals.record(i, j, side == 0 ? refused[0] : refused[1], Refusals::present_in(c, i, j));
  }
}

/// Stores the low byte of each sum. `to` is the strip's first chunk, and `own` this thread's vector in each chunk.
template <int Count>
__device__ __forceinline__ void store_residues(uint4* to, int own, const std::uint32_t (&sums)[Count]) {
#pragma unroll
  for (int chunk = 0; chunk < Count / vector_bytes; ++chunk) {
    store_streaming(&to[chunk * Residues::chunk_vectors + own],
                    Packer::low_bytes([&](int e) { return sums[chunk * vector_bytes + e]; }));
  }
}

/// The same, for a strip that starts at any chunk.
template <int Count>
__device__ __forceinline__ void store_residues(const Residues& residues, int plane, Strip<f64> strip,
                                               const std::uint32_t (&sums)[Count]) {
  const int tile = strip.i0 / Residues::tile_rows + strip.j0 / Residues::tile_cols * residues.down;
  const int chunk = strip.i0 % Residues::tile_rows / Residues::chunk_rows;
  const int own = strip.j0 % Residues::tile_cols / strip_cols * warp_threads + lane_index();
  store_residues(residues.of_tile(plane, tile) + chunk * Residues::chunk_vectors, own, sums);
}

}  // namespace heddle::detail::gpu
