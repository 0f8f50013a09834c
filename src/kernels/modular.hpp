/// The arithmetic of FP64 products from byte products, and of their guard. docs/accuracy.md derives the bound.
///
/// Each line, a row of A or a column of B, is scaled by a power of two and rounded to integers. Their product is
/// computed exactly, modulo each of some small moduli, and put together by the Chinese remainder theorem.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>

#include "kernels/number.hpp"

namespace heddle::detail::modular {

/// The range of k. Below it the guard would refuse ordinary data, and above it the guard's sums overflow 31 bits.
inline constexpr Index min_k = 256;
inline constexpr Index max_k = Index{1} << 20;
/// The most byte products that can be added to a reduced sum within 31 bits.
inline constexpr int longest_run = 1 << 15;

/// The most products of signed bytes whose sum stays within 2^30.
inline constexpr Index max_signed_k = Index{1} << 16;

/// The FP64 operations for each real value of an operand, and of the result. They dominate where FP64 units are few.
inline constexpr double packing_operations = 16;
inline constexpr double rebuilding_operations = 70;

// The bits of a small integer are also those of a subnormal number, which a GPU multiplies at full speed. That is
// several times as fast as its conversions, or its integer products' high words. A CPU gets the same results without.

/// x - floor(x reciprocal) p, for x under 2^23.
HEDDLE_HD std::uint32_t remainder_by(std::uint32_t x, float reciprocal, float p) {
#ifdef __CUDA_ARCH__
  asm("{ .reg .f32 q; mul.rz.f32 q, %0, %1; fma.rn.f32 %0, q, %2, %0; }" : "+r"(x) : "f"(reciprocal), "f"(-p));
  return x;
#else
  return x - static_cast<std::uint32_t>(x * double{reciprocal}) * static_cast<std::uint32_t>(p);
#endif
}

/// sum + count 2^-1074 weight.
HEDDLE_HD double add_least_units(double sum, std::uint32_t count, double weight) {
#ifdef __CUDA_ARCH__
  return fma(__hiloint2double(0, static_cast<int>(count)), weight, sum);
#else
  return fma(count * 0x1p-537, weight * 0x1p-537, sum);
#endif
}

/// `sum`, plus the dot product of the bytes of a and b.
HEDDLE_HD std::uint32_t add_bytewise(std::uint32_t sum, std::uint32_t a, std::uint32_t b) {
#ifdef __CUDA_ARCH__
  return __dp4a(a, b, sum);
#else
  for (unsigned at = 0; at < 32; at += 8) sum += (a >> at & 0xffU) * (b >> at & 0xffU);
  return sum;
#endif
}

/// A scaled element, rounded, with `bias` added to make it positive.
struct BiasedInteger {
  static constexpr std::int64_t bias = std::int64_t{1} << 60;
  std::uint32_t low;
  std::uint32_t high;

  static HEDDLE_HD BiasedInteger of(double scaled) {
#ifdef __CUDA_ARCH__
    // The compiler would otherwise repeat this slow conversion for each modulus.
    std::int64_t rounded = 0;
    asm volatile("cvt.rni.s64.f64 %0, %1;" : "=l"(rounded) : "d"(scaled));
#else
    const std::int64_t rounded = llrint(scaled);
#endif
    const auto biased = static_cast<std::uint64_t>(rounded + bias);
    return {static_cast<std::uint32_t>(biased), static_cast<std::uint32_t>(biased >> 32U)};
  }
};

/// Multiplies a BiasedInteger by a constant, modulo one modulus.
struct Factor {
  std::uint32_t low;  ///< The weights of its bytes.
  std::uint32_t high;
  std::uint32_t unbias;

  /// The result is under 2^19.
  [[nodiscard]] HEDDLE_HD std::uint32_t operator()(BiasedInteger x) const {
    return add_bytewise(add_bytewise(unbias, x.low, low), x.high, high);
  }
};

/// Numbers below the product of the moduli are held as three digits, whose small multiples add exactly in FP64.
inline constexpr int digit_bits = 40;
using Digits = std::array<double, 3>;
/// Sums of digits are in this unit, so that the weights for add_least_units stay in range.
inline constexpr double digit_unit = 0x1p-100;

struct Modulus {
  std::uint32_t p;
  float real_p;
  float reciprocal;  ///< Rounded up.
  Factor one;
  Factor root;  ///< For complex products, a square root of -1.
  /// What a unit of this modulus's residue adds to the result: the real part, and the imaginary. They are in
  /// digit units, over 2^-1074.
  std::array<Digits, 2> weights;

  /// For x under 2^22.
  [[nodiscard]] HEDDLE_HD std::uint32_t reduce(std::uint32_t x) const { return remainder_by(x, reciprocal, real_p); }
  /// The same for any x.
  [[nodiscard]] HEDDLE_HD std::uint32_t shorten(std::uint32_t x) const { return reduce(add_bytewise(0, x, one.low)); }
  /// The same for x of either sign, up to 2^30.
  [[nodiscard]] HEDDLE_HD std::uint32_t shorten_signed(std::int32_t x) const {
    return shorten(static_cast<std::uint32_t>(x) + (x < 0 ? p << 24U : 0));
  }
  /// Its low byte, read as signed, is congruent to the residue.
  [[nodiscard]] HEDDLE_HD std::uint32_t to_signed(std::uint32_t residue) const {
    return residue < 128 ? residue : residue - p;
  }
  /// re + j im and re - j im, where j is `root`. Products of these two kinds give both parts of a complex one.
  [[nodiscard]] HEDDLE_HD std::array<std::uint32_t, 2> complex_residues(BiasedInteger re, BiasedInteger im) const {
    const std::uint32_t real = one(re);
    const std::uint32_t turned = root(im);
    return {reduce(real + turned), reduce(real + (p << 13U) - turned)};
  }
};

/// The moduli for T, which is f64 or its complex type. Their product has 110 or 111 bits. A fine system has one more,
/// which makes the error about ten times smaller.
template <class T>
struct System {
  static constexpr int usual_count = complex_number<T> ? 15 : 14;
  static constexpr int planes_for_each_modulus = complex_number<T> ? 2 : 1;
  static constexpr int usual_planes = planes_for_each_modulus * usual_count;
  static constexpr int most_planes = usual_planes + planes_for_each_modulus;

  [[nodiscard]] constexpr int count() const { return usual_count + int{is_fine}; }
  [[nodiscard]] constexpr int planes() const { return planes_for_each_modulus * count(); }

  bool is_fine;
  std::array<Modulus, usual_count + 1> moduli;
  Digits product;       ///< In digit units.
  double reciprocal;    ///< Of that.
  double most_squares;  ///< Of a scaled line. By Cauchy and Schwarz, no sum then reaches half the product.

  /// For each e, the integer that has the residues residue(0, e), residue(1, e) and so on, with about one rounding.
  /// Each may be up to twice its modulus. Several at once share the loads of the weights.
  template <int Count, class Residue>
  [[nodiscard]] HEDDLE_HD std::array<double, Count> rebuild(int part, Residue residue) const {
    std::array<Digits, Count> sums{};
    HEDDLE_UNROLL
    for (int index = 0; index <= usual_count; ++index) {
      if (index == usual_count && !is_fine) break;
      HEDDLE_UNROLL
      for (int at = 0; at < 3 * Count; ++at) {
        double& digit = sums[at % Count][at / Count];
        digit = add_least_units(digit, residue(index, at % Count), moduli[index].weights[part][at / Count]);
      }
    }
    std::array<double, Count> integers{};
    HEDDLE_UNROLL
    for (int e = 0; e < Count; ++e) integers[e] = least_congruent(sums[e]);
    return integers;
  }

  /// The number nearest to 0 that differs from this one by a multiple of the product.
  [[nodiscard]] HEDDLE_HD double least_congruent(Digits digits) const {
    constexpr auto base = static_cast<double>(std::int64_t{1} << digit_bits);
    const double wraps = rint(fma(digits[2], base, digits[1]) * (base * reciprocal));
    HEDDLE_UNROLL
    for (int d = 0; d < 3; ++d) digits[d] = fma(-wraps, product[d], digits[d]);
    // With the carry, a result that FP64 can hold comes out exactly.
    const double carry = rint(digits[0] * (1 / (base * digit_unit)));
    const double high = fma(digits[2], base, fma(carry, digit_unit, digits[1]));
    return fma(high, base, fma(-carry, base * digit_unit, digits[0])) * (1 / digit_unit);
  }
};

template <class T>
const System<T>& system_for(bool is_fine = false);

/// What a pass over a line finds.
struct LineStats {
  double sum = 0;  ///< Of the parts' magnitudes.
  double squares = 0;
  double peaks[2] = {};  ///< Of the real parts, and of the imaginary.

  HEDDLE_HD void add(double x, int part = 0) {
    sum += std::fabs(x);
    squares = fma(x, x, squares);
    peaks[part] = std::max(peaks[part], std::fabs(x));
  }
  HEDDLE_HD void add(Complex<double> x) {
    add(x.re, 0);
    add(x.im, 1);
  }
  [[nodiscard]] HEDDLE_HD LineStats with(const LineStats& other) const {
    return {sum + other.sum,
            squares + other.squares,
            {std::max(peaks[0], other.peaks[0]), std::max(peaks[1], other.peaks[1])}};
  }
};

/// The guard's product is of magnitudes, in bytes. The smaller part of a complex element needs finer units, and the
/// limit keeps the sums under 2^31.
template <class T>
inline constexpr int units_in_mean = complex_number<T> ? 32 : 8;
template <class T>
inline constexpr int largest_magnitude = complex_number<T> ? 63 : 255;

/// What the guard needs to know of a line.
struct alignas(8) GuardLimits {
  /// The least product of magnitudes that covers the cost of rounding the other line. It is -Inf for a line of zeros or
  /// with a NaN, and NaN for any other that cannot be scaled.
  float least;
  float signed_spike;  ///< Negative for a flat line.

  /// Its largest part, over the mean of its parts.
  [[nodiscard]] HEDDLE_HD float spike() const { return fabsf(signed_spike); }
  /// The norms of two flat lines prove all that the guard asks, with no product of magnitudes.
  [[nodiscard]] HEDDLE_HD bool is_flat() const { return signed_spike < 0; }
};

struct alignas(16) Line {
  double unscale;
  GuardLimits limits;
};

template <class T>
class Scaling {
 public:
  HEDDLE_HD Scaling(const LineStats& stats, Index k, double most_squares)
      : has_real_(stats.peaks[0] > 0), has_imaginary_(stats.peaks[1] > 0) {
    // Within this range no square that matters has underflowed, and no scale leaves the normal range.
    // NOLINTNEXTLINE(readability-simplify-boolean-expr): a NaN must fail it.
    if (!(stats.squares >= 0x1p-800 && stats.squares <= 0x1p800)) {
      using Limits = std::numeric_limits<float>;
      // Every result of a line with a NaN is NaN, which its scale then gives.
      const bool has_nan = stats.sum != stats.sum;  // NOLINT(misc-redundant-expression)
      line_.unscale = has_nan ? stats.sum : 0;
      line_.limits =
          stats.sum == 0 || has_nan ? GuardLimits{-Limits::infinity(), -1} : GuardLimits{Limits::quiet_NaN(), 0};
      return;
    }
    const int shift = ilogb(most_squares / stats.squares) >> 1;
    const auto length = static_cast<double>(k);
    const double terms = complex_number<T> ? 2 * length : length;
    scale_ = scalbn(1.0, shift);
    per_unit_ = units_in_mean<T> * length / stats.sum;
    // Rounding costs a real sum at most half of its two scaled lines' sums, and that must stay under terms u |A||B|.
    constexpr double margin = 1.01;
    const double peak = fmax(stats.peaks[0], stats.peaks[1]);
    // |a| |b| is at least the root of the product of the two lines' `flatness`, if both are positive.
    const double flatness = (2 * stats.sum * stats.sum / terms - stats.squares) * scale_ * scale_;
    const double needed = margin * fmax(2 * peak * scale_, 0x1p52);
    line_ = {scalbn(1.0, -shift),
             {static_cast<float>(margin * 0x1p52 * units_in_mean<T> * length / terms * per_unit_ / scale_),
              static_cast<float>((flatness > needed * needed ? -margin : margin) * peak * terms / stats.sum)}};
  }

  [[nodiscard]] HEDDLE_HD Line line() const { return line_; }
  [[nodiscard]] HEDDLE_HD BiasedInteger to_integer(double x) const { return BiasedInteger::of(x * scale_); }

  /// A lower bound on |x| that fits a byte.
  [[nodiscard]] HEDDLE_HD std::uint32_t magnitude(double x) const {
    return static_cast<std::uint32_t>(std::min(double{largest_magnitude<T>}, std::fabs(x) * per_unit_));
  }
  /// The same for each part that is not 0 throughout the line. The product of two such bounds is then under a term of
  /// each part of the result that has any.
  [[nodiscard]] HEDDLE_HD std::uint32_t magnitude(Complex<double> x) const {
    return magnitude(std::min(std::fabs(has_real_ ? x.re : x.im), std::fabs(has_imaginary_ ? x.im : x.re)));
  }

 private:
  bool has_real_;
  bool has_imaginary_;
  double scale_ = 0;
  double per_unit_ = 0;
  Line line_{};
};

/// Whether the method may compute an element whose lines' magnitudes have this product. It must be within the bound,
/// have more than three terms that count, and be too large to be exact if a rounded-off bit takes part in it.
template <class T>
HEDDLE_HD bool accepts(std::uint32_t magnitudes, GuardLimits a, GuardLimits b) {
  const auto size = static_cast<float>(magnitudes);
  const auto top = [](GuardLimits x) { return fminf(x.spike() * units_in_mean<T>, largest_magnitude<T>); };
  const float within_bound = a.least + b.least;
  return within_bound < 0 || (a.is_flat() && b.is_flat()) ||
         (size >= within_bound && size > 3 * (top(a) * top(b)) &&
          size > fmaxf(a.spike() * b.least, b.spike() * a.least));
}

}  // namespace heddle::detail::modular
