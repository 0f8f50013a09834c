#include "core/log.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "core/process.hpp"

namespace heddle::detail {
namespace {

constexpr int no_log = -1;

int open_log(const char* setting) {
  const std::string_view name = setting;
  if (name == "0") return no_log;
  if (name == "1" || name == "stderr") return STDERR_FILENO;
  constexpr mode_t readable_and_writable = 0666;
  const int file = open(setting, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, readable_and_writable);
  if (file < 0) fail(Status::invalid_value, "the log cannot be opened: ", std::generic_category().message(errno));
  return file;
}

int log_file() {
  static const int file = from_environment("HEDDLE_LOG", "0", open_log);
  return file;
}

}  // namespace

bool logs() { return log_file() != no_log; }

// One write keeps the lines of several threads and processes apart. A full disk is no reason to fail a call.
void log_line(std::string line) {
  line += '\n';
  [[maybe_unused]] const auto written = write(log_file(), line.data(), line.size());
}

}  // namespace heddle::detail
