#pragma once

#include "kernels/number.hpp"

namespace heddle::detail {

/// The last step of every product, c = alpha sum + beta c, with BLAS's rules for an alpha or beta of 0.
template <class T>
struct Blend {
  Wide<T> alpha;
  Wide<T> beta;

  HEDDLE_HD Blend(const Coefficient& alpha_from, const Coefficient& beta_from)
      : alpha(value_of<Wide<T>>(alpha_from)), beta(value_of<Wide<T>>(beta_from)) {}

  [[nodiscard]] HEDDLE_HD bool reads_operands() const { return !equals(alpha, 0); }
  [[nodiscard]] HEDDLE_HD bool reads_output() const { return !equals(beta, 0); }

  /// The result when beta is 0.
  [[nodiscard]] HEDDLE_HD T operator()(Wide<T> sum) const { return narrow<T>(times(alpha, sum)); }

  /// The result when it is not.
  [[nodiscard]] HEDDLE_HD T operator()(Wide<T> sum, T old) const {
    const Wide<T> kept = times(beta, widen(old));
    return narrow<T>(reads_operands() ? multiply_add(alpha, sum, kept) : kept);
  }

  HEDDLE_HD void update(T& c, Wide<T> sum) const { c = reads_output() ? (*this)(sum, c) : (*this)(sum); }

 private:
  // A complex 1 would turn the finite part beside an Inf into NaN.
  static HEDDLE_HD Wide<T> times(Wide<T> factor, Wide<T> x) {
    return complex_number<T> && equals(factor, 1) ? x : multiply(factor, x);
  }
};

}  // namespace heddle::detail
