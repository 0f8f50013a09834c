#include "core/fail.hpp"

#include <array>
#include <cstdio>
#include <iomanip>

#include "core/guest.hpp"

namespace heddle::detail {

void fail_part_way(const std::exception& cause) {
  if (Guest::current != nullptr) Guest::current->spoiled = true;
  fail(Status::device_failure, cause.what(), "; the output may be partly updated");
}

void warn(const std::string& message) { std::fprintf(stderr, "heddle: warning: %s\n", message.c_str()); }

std::string readable_bytes(double bytes) {
  constexpr std::array units{"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  std::size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  return text(std::fixed, std::setprecision(unit == 0 ? 0 : 1), bytes, ' ', units[unit]);
}

}  // namespace heddle::detail
