#pragma once

#include <string>

#include "oracle/array.hpp"

namespace heddle::oracle {

/// What one element should be.
struct Expected {
  Exact value;
  Real size = 0;        ///< The sum of the magnitudes of its terms.
  Real roundings = 0;   ///< The error may be this many unit roundoffs of `size`,
  Real underflows = 0;  ///< plus this many of the smallest subnormal.
};

/// The outcome of comparing many elements with what they should be.
class Verdict {
 public:
  /// Judges the element at (i, j), which is stored in `type`.
  void judge(Type type, Exact got, const Expected& expected, Index i, Index j);
  /// Records a fault that is not in any one element.
  void condemn(const std::string& fault);
  void merge(const Verdict& other);

  [[nodiscard]] bool passed() const { return wrong_ == 0; }
  [[nodiscard]] Index checked() const { return checked_; }
  /// Relative, in the Frobenius norm, over the finite elements.
  [[nodiscard]] double error() const;
  /// The largest ratio of an element's error to its bound.
  [[nodiscard]] double share_of_bound() const { return static_cast<double>(share_); }
  /// Counts the wrong elements, and describes one.
  [[nodiscard]] std::string complaint() const;

 private:
  Index checked_ = 0;
  Index wrong_ = 0;
  Real error_squares_ = 0;
  Real value_squares_ = 0;
  Real share_ = 0;
  std::string example_;
};

}  // namespace heddle::oracle
