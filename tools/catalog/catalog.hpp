/// The routine table as data, so that the benchmark and the tests can run any routine of any BLAS by its name.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "flat_routines.hpp"

namespace heddle::catalog {

using flat::Arguments;

enum class Kind { option, number, scalar, input, output, result, position };

struct Parameter {
  std::string_view name;
  Kind kind;
  std::variant<Index Arguments::*, Scalar Arguments::*, flat::Array Arguments::*> member;
  std::string_view typed;  ///< Empty for the routine's own type; else "real", or a type.
  /// Of an array: its shape. A vector is one row.
  ConstMatrix (*view)(const Arguments&);

  [[nodiscard]] bool is_array() const { return kind == Kind::input || kind == Kind::output; }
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
  int level;
  std::vector<Variant> variants;
  std::vector<Parameter> parameters;
  char refuses;
  bool normwise;
  bool in_rocblas;
  Index (*work)(const Arguments&);
  Index (*terms)(const Arguments&);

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

}  // namespace heddle::catalog
