#include "core/log.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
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

CallLine::CallLine(std::string_view routine, Type type) : text_(routine) { word("type", name_of(type)); }

CallLine& CallLine::word(std::string_view name, std::string_view value) {
  text_.append(name.size() == 1 ? " -" : " --").append(name).append(" ").append(value);
  return *this;
}

CallLine& CallLine::number(std::string_view name, Index value) { return word(name, std::to_string(value)); }
CallLine& CallLine::letter(std::string_view name, char value) { return word(name, {&value, 1}); }

// to_chars gives the shortest digits that read back the same, in any locale.
CallLine& CallLine::scalar(std::string_view name, c64 value) {
  std::array<char, 32> digits{};
  const double real = value.imag() == 0 ? value.real() : std::abs(value);
  return word(name, {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), real).ptr});
}

void CallLine::write(std::string_view remark) const { log_line((text_ + "  # ").append(remark)); }

}  // namespace heddle::detail
