#include "core/names.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

#include "core/fail.hpp"
#include "core/switch.hpp"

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

// The N in "kind:N", or 0 for "kind" alone.
std::optional<int> number_in(std::string_view name, std::string_view kind) {
  if (name == kind) return 0;
  if (!name.starts_with(kind) || name[kind.size()] != ':') return std::nullopt;
  int index = 0;
  const char* end = name.data() + name.size();
  const auto parsed = std::from_chars(name.data() + kind.size() + 1, end, index);
  return parsed.ec == std::errc{} && parsed.ptr == end ? std::optional(index) : std::nullopt;
}

}  // namespace

std::string_view name_of(Type type) { return name_in(type_names, type); }
std::string_view name_of(Math math) { return name_in(math_names, math); }
Type type_named(std::string_view name) { return find_in<Type>(type_names, name, "type"); }
Math math_named(std::string_view name) { return find_in<Math>(math_names, name, "math mode"); }
Placement placement_named(std::string_view name) { return find_in<Placement>(placement_names, name, "placement"); }

namespace detail {

Index limit_named(std::string_view size) {
  if (size == "none") return no_limit;
  double number = 0;
  const auto parsed = std::from_chars(size.data(), size.data() + size.size(), number, std::chars_format::fixed);
  std::string unit;
  for (const char c : size.substr(parsed.ptr - size.data()))
    unit += static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  unit.erase(0, unit.find_first_not_of(' '));
  bool known = unit.empty() || unit == "B";
  double scale = 1;
  for (const char prefix : {'K', 'M', 'G', 'T'}) {
    if (known) break;
    scale *= 1024;
    known = unit == text(prefix) || unit == text(prefix, "B") || unit == text(prefix, "IB");
  }
  const bool in_range = number * scale >= 1 && number * scale <= static_cast<double>(no_limit);
  if (parsed.ec != std::errc{} || !known || !in_range) {
    fail(Status::invalid_value, "that is not a size; use a positive number of bytes, or of K, M, G or T, such as 4G");
  }
  return static_cast<Index>(number * scale);
}

Merging merging_named(std::string_view name) {
  if (name == "auto") return Merging::automatic;
  if (name != "on" && name != "off") fail(Status::invalid_value, "use auto, on or off");
  return name == "on" ? Merging::own_memory : Merging::off;
}

bool allows_vendor(std::string_view name) {
  const std::string word(name);
  const std::optional<bool> is_on = strcasecmp(word.c_str(), "auto") == 0 ? true : switch_named(word.c_str());
  if (!is_on) fail(Status::invalid_value, "use auto or off");
  return *is_on;
}

DeviceName device_named(std::string_view name) {
  if (name == "auto") return {};
  if (name == "cpu") return {DeviceKind::cpu};
  if (const auto index = number_in(name, "cuda")) return {DeviceKind::cuda, *index};
  if (const auto index = number_in(name, "hip")) return {DeviceKind::hip, *index};
  if (const auto index = number_in(name, "check")) return {DeviceKind::check, *index};
  fail(Status::invalid_value, "unknown device '", name, "'; use auto, cpu, cuda, cuda:N, hip, hip:N, check or check:N");
}

std::vector<std::string_view> items_of(std::string_view list) {
  std::vector<std::string_view> items;
  while (!list.empty()) {
    const std::string_view item = list.substr(0, list.find(','));
    if (!item.empty()) items.push_back(item);
    list.remove_prefix(std::min(item.size() + 1, list.size()));
  }
  return items;
}

}  // namespace detail
}  // namespace heddle
