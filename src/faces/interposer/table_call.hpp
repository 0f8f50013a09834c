/// What the interposers do alike with a call that they have read by the routine table.
#pragma once

#include "core/log.hpp"
#include "faces/flat/catalog.hpp"

namespace heddle::interposer {

template <class Member>
auto& member_of(auto& arguments, const catalog::Parameter& parameter) {
  return arguments.*std::get<Member flat::Arguments::*>(parameter.member);
}

/// An option's codes are `first` and up, in the order of its letters.
struct Letters {
  Index first;
  std::string_view letters;
};
Letters letters_of(const catalog::Parameter& option);

/// The scalar is in host memory.
c64 value_of(const Scalar& scalar);

/// Whether BLAS's rules allow an option, size, leading dimension or increment. It trusts the parameters before it.
bool is_legal(const catalog::Entry& entry, const catalog::Parameter& parameter, const flat::Arguments& arguments);

/// It leaves out the scalars, unless they are in host memory.
detail::CallLine line_of(const catalog::Entry& entry, const flat::Arguments& arguments, bool has_host_scalars);

}  // namespace heddle::interposer
