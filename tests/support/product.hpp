#pragma once

#include <gtest/gtest.h>

#include <limits>

#include "oracle/verdict.hpp"
#include "support/guarded.hpp"

namespace heddle::test {

struct Shape {
  Index m = 0;
  Index n = 0;
  Index k = 0;
};

struct ProductCase {
  Type type = Type::f32;
  Shape shape;
  Layout a;
  Layout b;
  Layout c;
  Number alpha = 1;
  Number beta = 0;
  Passing passing = Passing::by_value;
  std::uint64_t seed = 1;
};

/// A gemm with guarded operands. They start random, except that what alpha or beta makes unnecessary is poison.
class Product {
 public:
  Product(const Handle& handle, const ProductCase& spec);

  [[nodiscard]] GemmItem as_item();
  void run();
  /// Judges C as it is now. See oracle::check_gemm for the budget.
  oracle::Verdict verdict(double budget = std::numeric_limits<double>::infinity());
  testing::AssertionResult is_right(double budget = std::numeric_limits<double>::infinity());
  testing::AssertionResult runs_right();

  [[nodiscard]] GuardedMatrix& a() { return a_; }
  [[nodiscard]] GuardedMatrix& b() { return b_; }
  [[nodiscard]] GuardedMatrix& c() { return c_; }

 private:
  ProductCase spec_;
  Handle handle_;
  GuardedMatrix a_;
  GuardedMatrix b_;
  GuardedMatrix c_;
  TestScalar alpha_;
  TestScalar beta_;
};

/// Ragged, and just large enough for each type's fast kernel.
inline constexpr Shape fast_shape{523, 389, 333};

/// A repeatable number in [0, 1) for each (i, j).
inline double unit(Index i, Index j, std::uint64_t seed) {
  return static_cast<double>(oracle::mix(oracle::mix(oracle::mix(seed) + i) + j) >> 11U) * 0x1p-53;
}

/// A case drawn from `seed`, with each edge below `limit`.
ProductCase random_product(std::uint64_t seed, Index limit);

}  // namespace heddle::test
