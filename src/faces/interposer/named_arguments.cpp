#include "faces/interposer/named_arguments.hpp"

#include <array>
#include <string>

#include "faces/interposer/lapack_extras.hpp"
#include "kernels/solver_steps.hpp"

namespace heddle::interposer {

using namespace detail;

NamedArguments::NamedArguments(const preload::BlasCall& call, bool has_wide_integers)
    : call_(call),
      type_(std::array{Type::f32, Type::f64, Type::c32, Type::c64}.at(
          std::string_view("sdcz").find(*call.symbol.routine))),
      has_wide_integers_(has_wide_integers) {}

void* NamedArguments::address(std::string_view name) const {
  std::string_view rest = call_.symbol.parameters;
  for (void* const* argument = call_.arguments;; ++argument) {
    const std::size_t end = rest.find(' ');
    if (rest.substr(0, end) == name) return *argument;
    if (end == std::string_view::npos) return nullptr;
    rest.remove_prefix(end + 1);
  }
}

char NamedArguments::letter(std::string_view name) const {
  const char given = *static_cast<const char*>(address(name));
  return given >= 'a' && given <= 'z' ? static_cast<char>(given - 'a' + 'A') : given;
}

Index NamedArguments::integer(std::string_view name) const {
  return preload::integer_at(address(name), has_wide_integers_);
}

double NamedArguments::real(std::string_view name) const {
  return resolved({.address = address(name), .type = real_type(type_)}).re;
}

Operand NamedArguments::matrix(std::string_view name, Index rows, Index cols) const {
  const Index ld = integer("ld" + std::string(name));
  return {.data = address(name), .type = type_, .rows = rows, .cols = cols, .col_stride = ld};
}

Operand NamedArguments::reals(std::string_view name, Index count) const {
  return dense(address(name), real_type(type_), count, 1);
}

void NamedArguments::set_real(std::string_view name, double value) const {
  with_blas_type(type_, [&]<class T>(T) { *static_cast<RealOf<T>*>(address(name)) = static_cast<RealOf<T>>(value); });
}

void NamedArguments::set_integer(std::string_view name, Index value, Index at) const {
  set_index(dense(address(name), has_wide_integers_ ? Type::f64 : Type::i32, at + 1, 1), at, value);
}

void NamedArguments::report_lengths() const {
  store_length(address("work"), type_, integer("lwork"));
  if (has("lrwork")) store_length(address("rwork"), real_type(type_), integer("lrwork"));
  if (has("liwork")) set_integer("iwork", integer("liwork"));
}

}  // namespace heddle::interposer
