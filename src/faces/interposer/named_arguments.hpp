#pragma once

#include <string_view>

#include "core/operand.hpp"
#include "faces/preload/protocol.hpp"

namespace heddle::interposer {

/// The arguments of a Fortran call whose symbol lists its parameters.
class NamedArguments {
 public:
  NamedArguments(const preload::BlasCall& call, bool has_wide_integers);

  [[nodiscard]] Type type() const { return type_; }
  [[nodiscard]] bool has(std::string_view name) const { return address(name) != nullptr; }

  /// Null if there is no such parameter.
  [[nodiscard]] void* address(std::string_view name) const;
  /// In capitals.
  [[nodiscard]] char letter(std::string_view name) const;
  [[nodiscard]] Index integer(std::string_view name) const;
  [[nodiscard]] double real(std::string_view name) const;
  /// Its leading dimension is the argument "ld" + name. That may be too small.
  [[nodiscard]] detail::Operand matrix(std::string_view name, Index rows, Index cols) const;
  [[nodiscard]] detail::Operand reals(std::string_view name, Index count) const;

  void set_real(std::string_view name, double value) const;
  void set_integer(std::string_view name, Index value, Index at = 0) const;
  /// Sets the first element of each workspace to its length, which LAPACK does to suggest one.
  void report_lengths() const;

 private:
  const preload::BlasCall& call_;
  Type type_;
  bool has_wide_integers_;
};

inline bool is_among(char letter, std::string_view letters) { return letters.find(letter) != std::string_view::npos; }
inline bool has_valid_ld(const detail::Operand& x) { return x.col_stride >= std::max<Index>(x.rows, 1); }

}  // namespace heddle::interposer
