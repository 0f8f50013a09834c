#include <algorithm>
#include <array>
#include <heddle/handle.hpp>
#include <heddle/types.hpp>

#include "core/fail.hpp"

namespace heddle {
namespace {

// In the order of the enumerators.
constexpr std::array<std::string_view, 8> type_names{"f16", "bf16", "f32", "f64", "c32", "c64", "i8", "i32"};
constexpr std::array<std::string_view, 3> math_names{"auto", "ieee", "tf32"};
constexpr std::array<std::string_view, 4> placement_names{"auto", "cpu", "gpu", "both"};

template <class Enum, class Names>
std::string_view name_in(const Names& names, Enum value) {
  const auto index = static_cast<std::size_t>(value);
  return index < names.size() ? names[index] : "unknown";
}

template <class Enum, class Names>
Enum find_in(const Names& names, std::string_view name, std::string_view what) {
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return static_cast<Enum>(found - names.begin());
  std::string known;
  for (const std::string_view each : names) known += detail::text(known.empty() ? "" : ", ", each);
  detail::fail(Status::invalid_value, "unknown ", what, " '", name, "'; use one of ", known);
}

}  // namespace

std::string_view name_of(Type type) { return name_in(type_names, type); }
std::string_view name_of(Math math) { return name_in(math_names, math); }
Type type_named(std::string_view name) { return find_in<Type>(type_names, name, "type"); }
Math math_named(std::string_view name) { return find_in<Math>(math_names, name, "math mode"); }
Placement placement_named(std::string_view name) { return find_in<Placement>(placement_names, name, "placement"); }

}  // namespace heddle
