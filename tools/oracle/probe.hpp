/// Vectors in long double that matrices, permutations and reflectors are applied to.
#pragma once

#include <heddle/view.hpp>
#include <span>
#include <vector>

#include "oracle/array.hpp"

namespace heddle::oracle {

/// Element (i, j) as the view sees it, in full storage. A triangular view need not be square.
Exact element_of(const ConstMatrix& a, Index i, Index j);
Exact element_of(const ConstVector& x, Index i);
Real frobenius_norm(const ConstMatrix& a);
Real squares_below_diagonal(const ConstMatrix& a, Index j);

struct Probe {
  explicit Probe(Index length) : values(length), sizes(length) {}

  /// A few of this length: a dense one, and unit vectors.
  static std::vector<Probe> some(Index length);

  [[nodiscard]] Index length() const { return std::ssize(values); }
  [[nodiscard]] Real norm() const;
  [[nodiscard]] Real norm_of_sizes() const;

  /// Cut short, or padded with zeros.
  [[nodiscard]] Probe resized(Index length) const;
  /// After LAPACK's row exchanges, in order or `backwards`.
  [[nodiscard]] Probe exchanged(std::span<const Index> pivots, bool backwards = false) const;
  /// After Q, or its adjoint. The sizes mean nothing then.
  [[nodiscard]] Probe reflected(const ConstMatrix& vectors, const ConstVector& tau, bool as_adjoint) const;
  [[nodiscard]] Probe conjugated() const;

  std::vector<Exact> values;
  std::vector<Real> sizes;  ///< What each would be if every term were positive.
};

Probe operator*(const ConstMatrix& a, const Probe& x);

}  // namespace heddle::oracle
