/// The dot products that a matrix product is made of.
#pragma once

#include <heddle/view.hpp>
#include <optional>
#include <vector>

#include "oracle/array.hpp"

namespace heddle::oracle {

/// A sum of products, with the magnitudes of the terms of its real and of its imaginary part.
struct Sum {
  Exact value;
  Exact sizes;
};

inline Real part_of(Exact z, int part) { return part == 0 ? z.real() : z.imag(); }

/// Element (i, j) of a general matrix.
Exact general_element(const ConstMatrix& a, Index i, Index j);

/// a b + c by plain arithmetic in the type's own kind. Integers wrap, and no NaN is mended as std::complex would.
Exact multiply_add(Type type, Exact a, Exact b, Exact c);

/// The first k elements of one row. Every element type fits a double exactly.
struct Row {
  Index k = 0;
  const double* re = nullptr;
  const double* im = nullptr;               ///< Null in a real type.
  const std::uint64_t* nonzeros = nullptr;  ///< A bit for each element.
  bool is_finite = true;
  bool is_integral = true;
  bool is_moderate = true;  ///< Products of two such rows, and their rounding errors, stay in double's range.
};

/// A copy of some rows of a general matrix.
class Rows {
 public:
  Rows(const ConstMatrix& a, const std::vector<Index>& chosen, Index k);
  Rows(const Rows&) = delete;
  Rows& operator=(const Rows&) = delete;

  const Row& operator[](Index which) const { return rows_[which]; }

 private:
  std::vector<double> parts_;
  std::vector<std::uint64_t> nonzeros_;
  std::vector<Row> rows_;
};

/// It is at least as accurate as a sum in long double. `type` is the result's.
Sum dot(Type type, const Row& x, const Row& y);

/// The value that plain arithmetic in `part_type` gives one part of `sum`, the dot product of finite rows, in every
/// order, fused or not, if it is sure to have one. That is so of one term, of two that are each exact, and of integers
/// whose magnitudes add up within the significand.
std::optional<Real> forced_value(Type part_type, const Row& x, const Row& y, const Sum& sum, int part);

}  // namespace heddle::oracle
