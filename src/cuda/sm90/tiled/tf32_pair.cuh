#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/number.hpp"
#include "kernels/witness.hpp"

namespace heddle::detail::gpu::sm90 {

struct Tf32Pair {
  float high;
  float low;
};

__device__ __forceinline__ Tf32Pair tf32_pair_of(float x) {
  // Rounding 2^13 x + x leaves 11 bits of x.
  const float high = fmaf(x, -0x1p13F, fmaf(x, 0x1p13F, x));
  return {high, x - high};
}

/// Accumulates the witness traits of one line, for values that are split as TF32 pairs.
template <class T>
class LineTraits {
  static constexpr int parts = complex_number<T> ? 2 : 1;

 public:
  __device__ __forceinline__ void add(T x) {
#pragma unroll
    for (int part = 0; part < parts; ++part) {
      least_ = std::min(least_, rank_of(part_of(x, part)));
      bits_[part] |= __float_as_uint(part_of(x, part));
    }
  }

  /// Whether a low part could be subnormal. An Inf, a NaN or an overflow shows in the sums.
  [[nodiscard]] __device__ bool met_tiny() const { return least_ < rank_of(0x1p-103F); }

  [[nodiscard]] __device__ std::uint32_t traits() const {
    const std::uint32_t all = bits_[0] | bits_[parts - 1];
    const auto trait_if = [](bool holds, witness::Trait trait) { return holds ? trait : 0U; };
    // Doubling drops the sign. Only the last of 24 bits can be missing from the two parts.
    return witness::off_grid | trait_if(2 * bits_[0] != 0, witness::has_real) |
           trait_if(parts == 2 && 2 * bits_[parts - 1] != 0, witness::has_imaginary) |
           trait_if((all & witness::wide_bits) != 0, witness::has_low) | trait_if(all % 2 != 0, witness::inexact) |
           trait_if(met_tiny(), witness::unsplittable);
  }

 private:
  // It orders numbers by magnitude, but with 0 last.
  static __device__ __forceinline__ std::uint32_t rank_of(float x) { return 2 * __float_as_uint(x) - 1; }

  std::uint32_t least_ = ~0U;
  std::uint32_t bits_[parts] = {};
};

}  // namespace heddle::detail::gpu::sm90
