#include "process/shell.hpp"

#include <sys/wait.h>

#include <cstdio>
#include <filesystem>

namespace heddle::test {

Outcome shell(const std::string& command) {
  const std::string bin = std::filesystem::canonical("/proc/self/exe").parent_path();
  const std::string script =
      "unset HEDDLE_DEVICE HEDDLE_MATH HEDDLE_MERGE HEDDLE_LOG HEDDLE_PLACEMENT HEDDLE_MEMORY_LIMIT HEDDLE_HOST_BLAS; "
      "exec 2>&1; BIN='" +
      bin + "'; PATH=$BIN:$PATH; " + command;
  FILE* pipe = popen(script.c_str(), "r");
  if (pipe == nullptr) return {-1, "popen failed"};
  Outcome outcome;
  for (int c = std::fgetc(pipe); c != EOF; c = std::fgetc(pipe)) outcome.output += static_cast<char>(c);
  const int status = pclose(pipe);
  outcome.status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  return outcome;
}

testing::AssertionResult exits_saying(const std::string& command, int status, const std::string& words) {
  const Outcome outcome = shell(command);
  if (outcome.status == status && outcome.output.find(words) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "exit status " << outcome.status << ", with:\n" << outcome.output;
}

}  // namespace heddle::test
