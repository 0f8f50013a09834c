/// The arithmetic of FP32 products from three FP16 products, and of their guard. docs/accuracy.md derives the bound.
///
/// A "line" is a row of A or a column of B. Each line is scaled by a power of two that brings its largest element
/// into [2^14, 2^15), and each element is then held as the sum of two f16 values.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "kernels/number.hpp"
#include "kernels/witness.hpp"

namespace heddle::detail::split {

/// Below this k, the promised bound leaves too little room for the split's own error.
inline constexpr Index min_k = 128;

HEDDLE_HD std::uint32_t magnitude_bits(float x) { return std::bit_cast<std::uint32_t>(x) & 0x7fffffffU; }
HEDDLE_HD bool is_finite(std::uint32_t peak) { return peak < 0x7f800000U; }
HEDDLE_HD bool is_nan(std::uint32_t peak) { return peak > 0x7f800000U; }

/// The exponent of the scale for a line whose largest magnitude has these bits.
HEDDLE_HD int shift_for(std::uint32_t peak) { return 127 + 14 - std::max(static_cast<int>(peak >> 23U), 1); }

/// x 2^exponent, in two multiplications, since 2^exponent itself may be outside a float's range.
HEDDLE_HD float scaled(float x, int exponent) {
  const int total = std::min(std::max(exponent, -252), 252);
  const int first = total >> 1;
  return x * std::bit_cast<float>((127 + first) << 23) * std::bit_cast<float>((127 + total - first) << 23);
}

/// 2^-shift, or 0 if that is far from 1. A sum of products of halves is a multiple of 2^-48 under 2^60, so the first of
/// two such factors scales it exactly, and the second rounds as `scaled` does.
HEDDLE_HD float inverse_for(int shift) {
  return shift >= -60 && shift <= 60 ? std::bit_cast<float>((127 - shift) << 23) : 0;
}

struct Halves {
  f16 high;
  f16 low;
};

HEDDLE_HD Halves halves_of(float scaled_x) {
  const f16 high = narrow<f16>(scaled_x);
  return {high, narrow<f16>(scaled_x - widen(high))};
}

/// Scaling may have rounded a faint value.
inline constexpr std::uint32_t traits_of_faint_value = witness::inexact | witness::off_grid;

/// Accumulates the witness traits of one line, for values that are split into two halves.
class Remainders {
 public:
  static constexpr std::uint32_t all_traits = witness::has_low | witness::inexact | witness::off_grid;

  HEDDLE_HD void note(float scaled_x) {
    const Halves halves = halves_of(scaled_x);
    const float rest = scaled_x - widen(halves.high);
    // With the largest value under 2^15, multiples of 2^4 have 11 bits. Adding this constant rounds to such a multiple.
    const float on_grid = plus(plus(scaled_x, 0x1.8p27F), -0x1.8p27F);
    // The difference of equal numbers is +0, which has no bit set.
    past_high_ |= std::bit_cast<std::uint32_t>(rest);
    past_low_ |= std::bit_cast<std::uint32_t>(rest - widen(halves.low));
    past_grid_ |= std::bit_cast<std::uint32_t>(on_grid - scaled_x);
  }

  [[nodiscard]] HEDDLE_HD std::uint32_t traits() const {
    return (past_high_ != 0 ? witness::has_low : 0U) | (past_low_ != 0 ? witness::inexact : 0U) |
           (past_grid_ != 0 ? witness::off_grid : 0U);
  }

 private:
  std::uint32_t past_high_ = 0;
  std::uint32_t past_low_ = 0;
  std::uint32_t past_grid_ = 0;
};

/// What the product's epilogue needs to know of a line.
struct alignas(16) Scale {
  int shift;
  float demand;   ///< See Guard.
  float level;    ///< Of its witnesses, after scaling.
  float inverse;  ///< From inverse_for.
};

/// A scale that is at least as strict, for the guard, as both of these.
HEDDLE_HD Scale weaker(const Scale& a, const Scale& b) {
  return {0, std::fmax(a.demand, b.demand), std::fmin(a.level, b.level), std::fmin(a.inverse, b.inverse)};
}

/// Decides, element by element of C, whether what the scaling lost still fits the promised bound.
class Guard {
 public:
  explicit Guard(Index k)
      : faint_below_(std::max(4.0F / static_cast<float>(k), 0x1p-14F)),
        sum_per_faint_(0x1p17F / static_cast<float>(k)) {}

  /// f16 values are at least 2^-24 apart. An element that is not faint loses at most (k / 8) u of itself to that.
  [[nodiscard]] HEDDLE_HD bool is_faint(float x, float scaled_x) const {
    return x != 0 && std::fabs(scaled_x) < faint_below_;
  }

  /// The size of scaled |A||B| that covers a line's loss. A faint element costs a sum at most 2^-25 2^15; twice that
  /// must stay under (k / 4) u |A||B|.
  [[nodiscard]] HEDDLE_HD float demand(std::uint32_t faint) const { return static_cast<float>(faint) * sum_per_faint_; }

  /// For one real sum of lines that witness::accepts. The sum and the witnesses are each a lower bound on |A||B|.
  [[nodiscard]] static HEDDLE_HD bool accepts(float scaled_sum, const Scale& a, const Scale& b) {
    // Two terms cannot reach this, so a larger sum has at least three significant terms.
    constexpr float two_terms = 0x1p31F;
    const float weight = witness::least_weight(a.level, b.level);
    const float size = std::fabs(scaled_sum);
    // Lines with an Inf are refused before the product, so a NaN here comes from a NaN.
    if (is_nan(magnitude_bits(scaled_sum))) return true;
    return std::fmax(size, weight) >= a.demand + b.demand && (size > two_terms || witness::show_in(weight, size));
  }

  /// A magnitude up to which it accepts every sum, or a negative number.
  [[nodiscard]] static HEDDLE_HD float largest_sure(const Scale& a, const Scale& b) {
    const float weight = witness::least_weight(a.level, b.level);
    return weight >= a.demand + b.demand ? witness::largest_shown_in(weight) : -1;
  }

 private:
  float faint_below_;
  float sum_per_faint_;
};

}  // namespace heddle::detail::split
