#include "core/spare_memory.hpp"

#include <fstream>
#include <limits>
#include <optional>
#include <string>

namespace heddle::detail {
namespace {

using std::filesystem::path;

// The number after `key` at the start of a line, or with no key the file's first.
std::optional<Index> number_in(const path& file, std::string_view key = {}) {
  std::ifstream in(file);
  in.imbue(std::locale::classic());
  for (std::string word; !key.empty() && in >> word && word != key;)
    in.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  Index value = 0;
  return in >> value ? std::optional(value) : std::nullopt;
}

// The two versions of control groups name their files differently.
std::optional<Index> spare_in_group(const path& folder, bool is_version_2) {
  const std::optional<Index> limit = number_in(folder / (is_version_2 ? "memory.max" : "memory.limit_in_bytes"));
  if (!limit) return std::nullopt;
  const auto stat = [&](const std::string& key) {
    return number_in(folder / "memory.stat", is_version_2 ? key : "total_" + key).value_or(0);
  };
  const Index used = number_in(folder / (is_version_2 ? "memory.current" : "memory.usage_in_bytes")).value_or(0);
  return *limit - std::max<Index>(used - stat("active_file") - stat("inactive_file"), 0);
}

}  // namespace

Index spare_host_bytes(const path& root) {
  Index spare = number_in(root / "proc/meminfo", "MemAvailable:").value_or(0) << 10;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool is_version_2 = line.starts_with("0::");
    if (!is_version_2 && line.find(":memory:") == std::string::npos) continue;
    path folder = root / (is_version_2 ? "sys/fs/cgroup" : "sys/fs/cgroup/memory");
    for (const path& name : path(line.substr(line.find('/')))) {
      folder /= name.relative_path();
      spare = std::min(spare, spare_in_group(folder, is_version_2).value_or(spare));
    }
  }
  return spare;
}

}  // namespace heddle::detail
