#pragma once

#include <filesystem>
#include <heddle/types.hpp>

namespace heddle::detail {

/// How much more memory the process could use now, within the machine's and its control groups' limits. Cached files
/// count as free. `root` is where /proc and /sys are.
Index spare_host_bytes(const std::filesystem::path& root = "/");

}  // namespace heddle::detail
