#include "faces/interposer/table_call.hpp"

#include "kernels/number.hpp"

namespace heddle::interposer {

using catalog::Kind;
using catalog::Parameter;

// The names are side, uplo, diag, and those that start with trans.
Letters letters_of(const Parameter& option) {
  switch (option.name[0]) {
    case 's': return {flat::left, "LR"};
    case 'u': return {flat::upper, "UL"};
    case 'd': return {flat::non_unit, "NU"};
    default: return {flat::no_transpose, "NTC"};
  }
}

c64 value_of(const Scalar& scalar) {
  const detail::Coefficient value = detail::resolved({scalar.address(), scalar.type()});
  return {value.re, value.im};
}

bool is_legal(const catalog::Entry& entry, const Parameter& parameter, const flat::Arguments& arguments) {
  if (!parameter.is_number()) return true;
  const Index value = arguments.*parameter.number();
  if (parameter.kind == Kind::option) {
    const auto [first, letters] = letters_of(parameter);
    if (value < first || value >= first + std::ssize(letters)) return false;
    return first != flat::no_transpose || !is_complex(arguments.type) || letters[value - first] != entry.refuses;
  }
  // A leading dimension comes just after its array.
  if (parameter.name[0] == 'l') return value >= catalog::least_ld(stored_shape(*(&parameter - 1), arguments));
  return parameter.name[0] == 'i' ? value != 0 : value >= 0;
}

detail::CallLine line_of(const catalog::Entry& entry, const flat::Arguments& arguments, bool has_host_scalars) {
  detail::CallLine line(entry.name, arguments.type);
  for (const Parameter& parameter : entry.parameters) {
    if (parameter.kind == Kind::option) line.letter(parameter.name, catalog::letter_of(arguments.*parameter.number()));
    if (parameter.kind == Kind::number) line.number(parameter.name, arguments.*parameter.number());
    if (has_host_scalars && (parameter.name == "alpha" || parameter.name == "beta"))
      line.scalar(parameter.name, value_of(member_of<Scalar>(arguments, parameter)));
  }
  return line;
}

}  // namespace heddle::interposer
