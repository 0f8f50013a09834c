/// Parsers for the values of environment variables. Each throws Status::invalid_value, with the accepted values.
#pragma once

#include <heddle/handle.hpp>
#include <optional>
#include <string_view>
#include <vector>

namespace heddle::detail {

inline constexpr Index no_limit = Index{1} << 62;

/// Such as "4G", "512MiB" or "1000"; or "none", for no_limit.
Index limit_named(std::string_view size);

/// "auto", "on" or "off".
Merging merging_named(std::string_view name);

/// "auto" or "off": whether the vendor's library may compute.
bool allows_vendor(std::string_view name);

struct DeviceName {
  std::optional<DeviceKind> kind;  ///< Absent for "auto".
  int index = 0;
};

/// As Device::named takes it, whether or not the device exists.
DeviceName device_named(std::string_view name);

/// The parts between commas that are not empty.
std::vector<std::string_view> items_of(std::string_view list);

}  // namespace heddle::detail
