/// The routine table as data, so that the drop-in, the benchmark and the tests can run any routine by its name.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "flat_routines.hpp"

namespace heddle::catalog {

using flat::Arguments;

enum class Kind { option, number, scalar, input, output, result, position, input_indices, output_indices };

/// LAPACK's routines come after the three levels of BLAS.
inline constexpr int solver_level = 4;

struct Parameter {
  std::string_view name;
  Kind kind;
  std::variant<Index Arguments::*, Scalar Arguments::*, flat::Array Arguments::*> member;
  std::string_view typed;  ///< Empty for the routine's own type; else "real", or a type.
  /// Of an array or the pivots: its shape. A vector is one row.
  ConstMatrix (*view)(const Arguments&);

  [[nodiscard]] bool is_array() const { return kind == Kind::input || kind == Kind::output; }
  [[nodiscard]] bool is_indices() const { return kind == Kind::input_indices || kind == Kind::output_indices; }
  [[nodiscard]] bool is_number() const { return kind == Kind::option || kind == Kind::number; }
  [[nodiscard]] Index Arguments::* number() const { return std::get<0>(member); }
};

struct Variant {
  std::string_view name;
  Type type;
};

/// api/model.py says what these mean.
struct Entry {
  std::string_view name;
  const flat::Routine* routine;
  int level;
  std::vector<Variant> variants;
  std::vector<Parameter> parameters;
  char refuses;
  bool normwise;
  bool in_rocblas;
  double (*work)(const Arguments&);
  Index (*terms)(const Arguments&);
  Index (*least_work)(const Arguments&);

  [[nodiscard]] bool is_solver() const { return level == solver_level; }
  [[nodiscard]] const Parameter* find(std::string_view wanted) const {
    for (const Parameter& parameter : parameters) {
      if (parameter.name == wanted) return &parameter;
    }
    return nullptr;
  }
};

const std::vector<Entry>& entries();

/// BLAS's letter for an option.
inline char letter_of(Index code) {
  constexpr std::array<std::string_view, 4> letters{"NTC", "UL", "NU", "LR"};
  return letters.at(code / 10 - 11).at(code % 10 - 1);
}

inline ConstMatrix as_matrix(Matrix a) { return a; }
inline ConstMatrix as_matrix(Vector x) {
  return {x.data, x.type, 1, x.inc == 0 && x.size > 0 ? 1 : x.size, x.inc == 0 ? 1 : std::abs(x.inc)};
}

/// The type of a parameter's elements, in the routine's form for `type`.
inline Type element_type(const Parameter& parameter, Type type) {
  if (parameter.kind == Kind::position) return Type::f64;  // Eight bytes.
  if (parameter.typed.empty()) return type;
  if (parameter.typed != "real") return type_named(parameter.typed);
  if (type == Type::c32) return Type::f32;
  return type == Type::c64 ? Type::f64 : type;
}

/// What a rate counts: operations from level 3 up, and otherwise bytes moved.
inline double work_of(const Entry& entry, const Arguments& numbers) {
  const Index operations = is_complex(numbers.type) ? 8 : 2;
  return entry.work(numbers) * static_cast<double>(entry.level >= 3 ? operations : size_of(numbers.type));
}

/// An operand's shape as it is stored. One with no view is one element.
inline ConstMatrix stored_shape(const Parameter& parameter, const Arguments& numbers) {
  const ConstMatrix a = parameter.view != nullptr ? parameter.view(numbers) : ConstMatrix{nullptr, {}, 1, 1, 1};
  return a.is_transposed ? transposed(a) : a;
}

/// The least leading dimension that BLAS allows for that shape.
inline Index least_ld(const ConstMatrix& a) {
  return a.form.storage == Storage::banded ? a.form.kl + a.form.ku + 1 : std::max<Index>(a.rows, 1);
}

/// Calls f(i, j, index) for each element of column j that BLAS names, by the standard's own formulas.
template <class F>
void for_stored_rows(const ConstMatrix& a, Index j, F f) {
  const Form& form = a.form;
  const bool banded = form.storage == Storage::banded;
  const bool upper = form.triangle == Triangle::upper;
  Index first = banded ? std::max<Index>(0, j - form.ku) : 0;
  Index end = banded ? std::min(a.rows, j + form.kl + 1) : a.rows;
  const Index own = form.diagonal == Diagonal::unit ? 0 : 1;
  if (form.structure != Structure::general) upper ? end = j + own : first = j + 1 - own;
  Index start = banded ? j * a.ld + form.ku - j : j * a.ld;
  if (form.storage == Storage::packed) start = upper ? j * (j + 1) / 2 : j * (2 * a.rows - j - 1) / 2;
  for (Index i = first; i < end; ++i) f(i, j, start + i);
}

}  // namespace heddle::catalog
