/// The arithmetic of the solvers' primitives, the same on the host and on the GPU.
#pragma once

#include <bit>

#include "kernels/element.hpp"

namespace heddle::detail {

template <class T>
using RealOf = decltype(part_of(T{}, 0));

template <class Real>
using BitsOf = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;

/// Element i of one item's pivots or info.
HEDDLE_HD Index index_at(const Operand& x, Index i = 0) { return x.type == Type::i32 ? x.at<i32>(i) : x.at<Index>(i); }

HEDDLE_HD void set_index(const Operand& x, Index i, Index value) {
  if (x.type == Type::i32) {
    x.at<i32>(i) = static_cast<i32>(value);
  } else {
    x.at<Index>(i) = value;
  }
}

/// Records that column j of the panel has failed, unless an earlier one has.
HEDDLE_HD void note_failure(const Factor& call, Index item, Index j) {
  const Operand info = call.info.item(item);
  if (index_at(info) == 0) set_index(info, 0, call.first + j + 1);
}

/// The row that row i is exchanged with. `pivots` is one item's.
HEDDLE_HD Index partner_of(const RowSwaps& call, const Operand& pivots, Index i) {
  const Index pivot = index_at(pivots, i);
  return pivot > call.first && pivot - call.first <= call.a.rows ? pivot - call.first - 1 : i;
}

template <class T>
HEDDLE_HD T from_real(RealOf<T> x) {
  if constexpr (complex_number<T>) {
    return {x, 0};
  } else {
    return x;
  }
}

/// Applies f to the real and the imaginary part separately.
template <class T, class F>
HEDDLE_HD T on_parts(T x, F f) {
  if constexpr (complex_number<T>) {
    return {f(x.re), f(x.im)};
  } else {
    return f(x);
  }
}

template <class T>
HEDDLE_HD T times_real(T x, RealOf<T> factor) {
  return on_parts(x, [=](RealOf<T> part) { return part * factor; });
}

template <class T>
HEDDLE_HD T over_real(T x, RealOf<T> by) {
  return on_parts(x, [=](RealOf<T> part) { return part / by; });
}

/// 1 / x, or 0 if multiplying by that would be worse than dividing by x.
template <class T>
HEDDLE_HD T safe_reciprocal(T x) {
  const T reciprocal = is_ordinary(x) ? divide(one<T>(), x) : T{};
  return is_ordinary(reciprocal) ? reciprocal : T{};
}

/// The greater of `so_far` and the magnitudes of x's parts. A NaN is ignored.
template <class T>
HEDDLE_HD RealOf<T> larger_part(RealOf<T> so_far, T x) {
  for (int part = 0; part < (complex_number<T> ? 2 : 1); ++part) {
    const RealOf<T> size = std::fabs(part_of(x, part));
    so_far = size > so_far ? size : so_far;
  }
  return so_far;
}

/// The pivot is the first row with the highest rank. As in BLAS's iamax, a NaN wins only in first place.
template <class T>
HEDDLE_HD RealOf<T> pivot_rank(T x, bool is_first) {
  const RealOf<T> size = sum_of_parts(x);
  if (!std::isnan(size)) return size;
  return is_first ? std::numeric_limits<RealOf<T>>::infinity() : -1;
}

/// The power of two that brings `largest`, a magnitude, near 1, as far as the range allows.
template <class Real>
HEDDLE_HD Real unit_scale(Real largest) {
  using Limits = std::numeric_limits<Real>;
  using Bits = BitsOf<Real>;
  constexpr unsigned fraction_bits = Limits::digits - 1;
  constexpr unsigned twice_bias = 2 * (Limits::max_exponent - 1);
  const auto exponent = static_cast<unsigned>(std::bit_cast<Bits>(largest) >> fraction_bits);
  return std::bit_cast<Real>(Bits{twice_bias - std::min(std::max(exponent, 1U), twice_bias - 1)} << fraction_bits);
}

/// x / pivot. For complex numbers it is quicker than `divide`, and as good unless x is far the larger. Equal operands
/// give exactly 1.
template <class T>
HEDDLE_HD T over_pivot(T x, T pivot) {
  if constexpr (complex_number<T>) {
    if (const RealOf<T> largest = largest_part(pivot); std::isfinite(largest)) {
      const T a = times_real(x, unit_scale(largest));
      const T b = times_real(pivot, unit_scale(largest));
      const auto real_part = [&](T z) { return multiply_add(z.re, b.re, z.im * b.im); };
      return over_real(T{real_part(a), plus(a.im * b.re, -a.re * b.im)}, real_part(b));
    }
  }
  return divide(x, pivot);
}

/// The Householder reflector I - tau v v^H that takes (alpha, x) to (beta, 0), with LAPACK's signs. v is (1, x / (alpha
/// - beta)). It works on values that are multiplied by the unit scale of the largest, so no square leaves the range.
template <class T>
struct Reflector {
  using Real = RealOf<T>;

  /// `largest` is of x's parts. `squares` is the sum of their squares, after scaling by scale_for(alpha, largest).
  HEDDLE_HD Reflector(T alpha, Real largest, Real squares) : scale(scale_for(alpha, largest)), beta(alpha) {
    // A NaN in x shows only in the squares.
    if (largest == 0 && squares == 0 && (!complex_number<T> || part_of(alpha, 1) == 0)) return;
    const T first = times_real(alpha, scale);
    const Real norm = std::sqrt(squares + part_of(multiply(conjugate_if(true, first), first), 0));
    const Real signed_norm = -std::copysign(norm, part_of(first, 0));
    const T gap = first - from_real<T>(signed_norm);
    tau = over_real(gap, -signed_norm);
    over_gap = over_pivot(one<T>(), gap);
    beta = from_real<T>(signed_norm * unit_scale(scale));
  }

  static HEDDLE_HD Real scale_for(T alpha, Real largest) { return unit_scale(larger_part(largest, alpha)); }

  [[nodiscard]] HEDDLE_HD bool is_identity() const { return equals(tau, 0); }
  /// The element of v for one of x.
  [[nodiscard]] HEDDLE_HD T vector_element(T x) const { return multiply(times_real(x, scale), over_gap); }
  /// The multiple of v that the reflector's adjoint adds to a column. `top` is that column's first element, and `dot`
  /// is the scaled x's adjoint times the rest.
  [[nodiscard]] HEDDLE_HD T multiple_for(T top, T dot) const {
    return -multiply(conjugate_if(true, tau), multiply_add(conjugate_if(true, over_gap), dot, top));
  }

  Real scale;
  T beta;
  T tau{};
  T over_gap{};
};

/// The power of two that takes a matrix with this largest part away from the ends of the range, with LAPACK's
/// thresholds. It is 1 for nearly all matrices, and 0 for one of zeros.
template <class Real>
HEDDLE_HD Real range_scale(const Operand& largest) {
  using Limits = std::numeric_limits<Real>;
  constexpr Real small = Limits::min() / Limits::epsilon();
  if (largest.data == nullptr) return 1;
  const double size = largest.at<double>(0);
  if (size == 0) return 0;
  if (size < small) return 1 / Limits::epsilon() / Limits::epsilon();
  return size > 1 / small ? Limits::epsilon() / 4 : 1;
}

/// One item of an Assign.
template <class T>
class Assigner {
 public:
  HEDDLE_HD Assigner(const Assign& call, Index item)
      : from_(call.from.item(item)), to_(call.to.item(item)), rescales_(call.op == Assign::rescale) {
    if (call.op == Assign::restore) is_noop_ = index_at(call.control.item(item)) == 0;
    if (!rescales_) return;
    const auto divisor = range_scale<RealOf<T>>(call.divisor.item(item));
    factor_ = divisor != 0 ? range_scale<RealOf<T>>(call.control.item(item)) / divisor : 0;
    is_noop_ = factor_ == 1;
  }

  [[nodiscard]] HEDDLE_HD bool is_noop() const { return is_noop_; }

  HEDDLE_HD void assign(Index i, Index j) const {
    if (!to_.band.holds(i, j)) return;
    T& result = to_.at<T>(i, j);
    if (rescales_) {
      result = factor_ != 0 ? times_real(result, factor_) : T{};
    } else if (!from_.band.holds(i, j)) {
      result = T{};
    } else {
      const bool is_one = from_.unit_diagonal && from_.on_diagonal(i, j);
      result = is_one ? one<T>() : conjugate_if(from_.conjugated, from_.at<T>(i, j));
    }
  }

 private:
  Operand from_;
  Operand to_;
  bool rescales_;
  bool is_noop_ = false;
  RealOf<T> factor_ = 1;
};

/// The position of the first zero among diagonal elements first, first + step and so on. Past the last if there is
/// none.
template <class T>
HEDDLE_HD Index first_zero_on_diagonal(const Scan& call, Index item, Index first, Index step) {
  const Operand a = call.a.item(item);
  if (call.control.data != nullptr && call.control.item(item).at<double>(0) == 0) return a.rows;
  for (Index i = first; i < a.rows; i += step) {
    if (equals(a.at<T>(i, i), 0)) return i;
  }
  return a.rows;
}

}  // namespace heddle::detail
