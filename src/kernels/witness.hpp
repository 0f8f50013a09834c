/// The test that keeps the FP32 emulations from being told from plain arithmetic. docs/accuracy.md has the argument.
///
/// Plain arithmetic is exact, or rounds once, in a sum of one or two terms and in a sum of integers that fits the
/// significand. An emulation may compute an element only if `needed` of its terms are witnesses that it is neither.
/// The verdict depends on the element's two lines alone, and treats them alike. A complex line counts as its real and
/// imaginary parts in turn.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "core/portable.hpp"

namespace heddle::detail::witness {

inline constexpr int needed = 4;
/// The values of a line that one set of masks covers.
inline constexpr int group = 32;

/// What holds for a whole line, as bits.
enum Trait : std::uint32_t {
  has_real = 1,       ///< Some real part is not 0.
  has_imaginary = 2,  ///< Some imaginary part is not 0.
  has_low = 4,        ///< Some value is more than its high half.
  inexact = 8,        ///< Some value is more than its two halves.
  off_grid = 16,      ///< No power of two is known to make all its values integers under 2^11.
  unsplittable = 32,  ///< Some value is outside the emulation's range.
  gives_nan = 64,     ///< It has a NaN that takes part in all its sums.
};

/// In a normal float, one of these bits is set if its significand has over 11 bits, and over 22.
inline constexpr std::uint32_t wide_bits = 0x1fff;
inline constexpr std::uint32_t full_bits = 0x3;

/// The magnitude from which a value can take part in a witness. Any level is safe; this one leaves out about a
/// twentieth of normally distributed values.
HEDDLE_HD float level_for(float mean_magnitude) {
  return std::fmax(mean_magnitude / 16, std::numeric_limits<float>::min());
}

HEDDLE_HD bool is_wide(float x, float level) {
  return std::fabs(x) >= level && (std::bit_cast<std::uint32_t>(x) & wide_bits) != 0;
}

/// Exchanges the bits of real and imaginary parts.
HEDDLE_HD std::uint32_t swap_parts(std::uint32_t bits) {
  return (bits & 0x55555555U) << 1U | (bits >> 1U & 0x55555555U);
}

HEDDLE_HD int count_of(std::uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __popc(bits);
#else
  return std::popcount(bits);
#endif
}

/// A bit for each value in one group of a line.
struct alignas(16) Masks {
  std::uint32_t solid = 0;    ///< It reaches the line's level.
  std::uint32_t wide = 0;     ///< It is solid, and has over 11 bits.
  std::uint32_t full = 0;     ///< It is solid, and has over 22 bits.
  std::uint32_t padding = 0;  ///< Explicit padding, since nvcc would copy implicit padding a byte at a time.

  HEDDLE_HD void note(int position, float x, float level) {
    const std::uint32_t bit = std::fabs(x) >= level ? 1U << position : 0;
    solid |= bit;
    wide |= (std::bit_cast<std::uint32_t>(x) & wide_bits) != 0 ? bit : 0;
    full |= (std::bit_cast<std::uint32_t>(x) & full_bits) != 0 ? bit : 0;
  }

  [[nodiscard]] HEDDLE_HD Masks with_parts_swapped() const {
    return {swap_parts(solid), swap_parts(wide), swap_parts(full)};
  }
};

/// A witness is over 2^22 times its own last bit, so `needed` of them do not fit one significand. Where the emulation
/// is `lossless` it gets such sums right anyway, and any term of two solid values will do.
HEDDLE_HD int witnesses_in(const Masks& a, const Masks& b, bool lossless) {
  return count_of(lossless ? a.solid & b.solid : (a.wide & b.wide) | (a.full & b.solid) | (a.solid & b.full));
}

/// Whether two groups with this many wide values each must have enough witnesses between them.
HEDDLE_HD bool must_have_witnesses(int wide_in_a, int wide_in_b) { return wide_in_a + wide_in_b - group >= needed; }

/// Whether an emulation may compute the element of two lines. masks_of_a(g) and masks_of_b(g) give each one's masks for
/// `groups` groups, which lie at the same values of k.
template <bool IsComplex, class MasksOfA, class MasksOfB>
HEDDLE_HD bool accepts(std::uint32_t traits_a, std::uint32_t traits_b, int groups, MasksOfA masks_of_a,
                       MasksOfB masks_of_b) {
  constexpr std::uint32_t parts = has_real | has_imaginary;
  const std::uint32_t either = traits_a | traits_b;
  if ((either & unsplittable) != 0) return false;
  // Small integers multiply exactly, and so do sums of two such products.
  if ((either & off_grid) == 0) return true;
  const bool lossless = (either & inexact) == 0 && (traits_a & traits_b & has_low) == 0;
  // A part of the result that has no terms is exactly 0.
  int real_missing = (traits_a & traits_b & parts) != 0 ? needed : 0;
  int imaginary_missing = IsComplex && (swap_parts(traits_a) & traits_b & parts) != 0 ? needed : 0;
  for (int g = 0; g < groups && (real_missing > 0 || imaginary_missing > 0); ++g) {
    const Masks a = masks_of_a(g);
    const Masks b = masks_of_b(g);
    real_missing -= witnesses_in(a, b, lossless);
    if (IsComplex) imaginary_missing -= witnesses_in(a.with_parts_swapped(), b, lossless);
  }
  return real_missing <= 0 && imaginary_missing <= 0;
}

/// The least that the witnesses' magnitudes add up to.
HEDDLE_HD float least_weight(float level_a, float level_b) { return level_a * level_b * needed; }

/// The largest sum whose last bit witnesses of that weight reach.
HEDDLE_HD float largest_shown_in(float weight) { return std::fmin(weight * 0x1p23F, 0x1p126F); }

/// If they do not reach it, one or two other terms may be all that plain arithmetic shows. They never reach an Inf or a
/// NaN.
HEDDLE_HD bool show_in(float weight, float sum) { return std::fabs(sum) <= largest_shown_in(weight); }

}  // namespace heddle::detail::witness
