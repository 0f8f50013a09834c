#pragma once

#include <heddle/handle.hpp>
#include <heddle/scalar.hpp>
#include <heddle/view.hpp>

#include "core/call.hpp"
#include "core/fail.hpp"

namespace heddle::detail {

/// Turns one routine's arguments into parts of a descriptor, throwing an error that names the routine if one is bad.
/// Routines check types and sizes first, then return if there is nothing to do, and check pointers last.
class Checker {
 public:
  explicit Checker(const char* routine) : routine_(routine) {}
  explicit Checker(Routine routine) : routine_(name_of(routine)) {}

  /// Checks the type, shape and leading dimension.
  [[nodiscard]] Operand operand(const char* name, const char* ld_name, ConstMatrix a) const;
  /// Checks the type, size and increment.
  [[nodiscard]] Operand operand(const char* name, ConstVector x) const;

  /// Checks that a scalar suits arithmetic in `type`, and reads it if the pointer mode says to.
  [[nodiscard]] Coefficient coefficient(const char* name, Scalar scalar, Type type, PointerMode mode) const;

  /// Checks that an operand that will be used is neither null nor misaligned.
  void pointer(const char* name, const void* data, Type type) const;

  void same_type(const char* name, Type type, const char* other_name, Type other) const;

  template <class... Parts>
  [[noreturn]] void refuse(Status status, const Parts&... parts) const {
    fail(status, routine_, ": ", parts...);
  }

 private:
  void known_type(const char* name, Type type) const;
  void addressable(const char* name, Index runs, Index stride, Index run_length, Type type) const;

  const char* routine_;
};

}  // namespace heddle::detail
