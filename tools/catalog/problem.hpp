/// One call of a routine, with seeded random operands in host memory.
#pragma once

#include <algorithm>
#include <complex>
#include <vector>

#include "faces/flat/catalog.hpp"
#include "oracle/array.hpp"

namespace heddle::catalog {

/// A factorisation's matrix. Each is positive definite at the type's precision where the routine needs that.
enum class Conditioning { random, graded, hilbert, gaussian };
inline constexpr std::array conditioning_names{"", "graded", "hilbert", "gaussian"};

struct Spec {
  const Entry* entry = nullptr;
  Variant variant{};
  Arguments numbers;  ///< Its options, sizes and steps.
  std::complex<double> alpha = 1;
  std::complex<double> beta = 0;
  Index batch = 1;
  std::uint64_t seed = 1;
  oracle::Signs signs = oracle::Signs::mixed;
  Conditioning conditioning = Conditioning::random;
  Math math = Math::automatic;  ///< It sets the bound.
  bool steady = false;          ///< For timing: operands are chosen so that repeated calls keep the data's size.
};

/// Sets each leading dimension that is 0 to the least allowed, plus `pad`.
void fit_leading_dimensions(Spec& spec, Index pad = 0);

/// Any argument that is passed by address. What the routine must not read is NaN.
struct Operand {
  const Parameter* parameter;
  ConstMatrix shape;  ///< As stored.
  Index first;        ///< Where the first item starts, after a guard zone.
  Index stride;
  oracle::Array values;
  bool is_excused = false;  ///< It is an input, and a scalar of 0 means that it is not read.

  [[nodiscard]] bool is_written() const {
    return parameter->kind != Kind::scalar && parameter->kind != Kind::input && parameter->kind != Kind::input_indices;
  }
};

struct Problem {
  explicit Problem(const Spec& from);

  [[nodiscard]] std::string describe() const;

  Spec spec;
  std::vector<Operand> operands;  ///< In the order of the parameters.
};

/// Even a team of one costs more than a pass over a small matrix.
inline bool is_worth_a_team(const ConstMatrix& a) { return a.rows * a.cols > 1 << 16; }

/// Calls for_stored_rows for every column, on all threads if there are many elements.
template <class F>
void for_stored(const ConstMatrix& a, F f) {
  if (!is_worth_a_team(a)) {
    for (Index j = 0; j < a.cols; ++j) for_stored_rows(a, j, f);
    return;
  }
#pragma omp parallel for schedule(guided)
  for (Index j = 0; j < a.cols; ++j) for_stored_rows(a, j, f);
}

}  // namespace heddle::catalog
