/// The arithmetic of FP32 products from three FP16 products, and of their guard. docs/accuracy.md derives the bound.
///
/// A "line" is a row of A or a column of B. Each line is scaled by a power of two that brings its largest element
/// into [2^14, 2^15), and each element is then held as the sum of two f16 values.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "kernels/number.hpp"

namespace heddle::detail::split {

/// Below this k, the promised bound leaves too little room for the split's own error.
inline constexpr Index min_k = 128;

/// What packing learns about one line.
struct alignas(16) Line {
  std::uint32_t peak;        ///< The bits of the largest magnitude. NaN counts as largest.
  std::uint32_t faint;       ///< How many elements are too small for f16 to hold well enough.
  std::uint32_t last_faint;  ///< Where along k the last of them is.
};

HEDDLE_HD std::uint32_t magnitude_bits(float x) { return std::bit_cast<std::uint32_t>(x) & 0x7fffffffU; }
HEDDLE_HD bool is_finite(std::uint32_t peak) { return peak < 0x7f800000U; }

/// The exponent of the line's scale.
HEDDLE_HD int shift_for(std::uint32_t peak) { return 127 + 14 - std::max(static_cast<int>(peak >> 23U), 1); }

/// x 2^exponent. Two steps in one direction reach past a float's own range without a false overflow.
HEDDLE_HD float scaled(float x, int exponent) {
  const int total = std::min(std::max(exponent, -252), 252);
  const int first = total >> 1;
  return x * std::bit_cast<float>((127 + first) << 23) * std::bit_cast<float>((127 + total - first) << 23);
}

struct Halves {
  f16 high;
  f16 low;
};

HEDDLE_HD Halves halves_of(float scaled_x) {
  const f16 high = narrow<f16>(scaled_x);
  return {high, narrow<f16>(scaled_x - widen(high))};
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

  /// The size of scaled sum that covers this line's loss. A faint element costs a sum at most 2^-25 2^15; twice that
  /// must stay under (k / 4) u |sum|. No sum covers a line that holds an Inf or a NaN.
  [[nodiscard]] HEDDLE_HD float demand(std::uint32_t peak, std::uint32_t faint) const {
    return is_finite(peak) ? static_cast<float>(faint) * sum_per_faint_ : std::numeric_limits<float>::quiet_NaN();
  }

  [[nodiscard]] static HEDDLE_HD bool covers(float scaled_sum, float demand_a, float demand_b) {
    return std::fabs(scaled_sum) >= demand_a + demand_b;
  }

  /// A second look, for sums that are small because the operands are sparse or triangular: a line's one faint
  /// element costs nothing where it meets a zero in row `partner` of `others`.
  template <class T = float>
  [[nodiscard]] static HEDDLE_HD bool lost_nothing(const Line& line, const Operand& others, Index partner) {
    if (!is_finite(line.peak) || line.faint > 1) return false;
    return line.faint == 0 || !others.band.holds(partner, line.last_faint) ||
           equals(others.at<T>(partner, line.last_faint), 0);
  }

 private:
  float faint_below_;
  float sum_per_faint_;
};

}  // namespace heddle::detail::split
