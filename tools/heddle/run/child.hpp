/// Runs a program so that its caller cannot tell that another stands between them.
#pragma once

#include <string>
#include <vector>

namespace heddle::command {

/// Replaces this process. If it cannot, it says why, and exits as a shell would: with 127 or 126.
[[noreturn]] void become(const std::vector<std::string>& program);

struct Ending {
  bool started;
  int status;  ///< As waitpid gives it.
};

/// Runs it in a child, and passes signals on until it has ended.
Ending supervise(const std::vector<std::string>& program);
/// Exits with the same status, or dies of the same signal.
[[noreturn]] void end_as(const Ending& ending);

}  // namespace heddle::command
