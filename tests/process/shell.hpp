#pragma once

#include <gtest/gtest.h>

#include <string>

namespace heddle::test {

struct Outcome {
  int status = 0;
  std::string output;  ///< Standard output and standard error.
};

/// Runs a shell command, with the programs that were built beside this test first on the PATH.
Outcome shell(const std::string& command);

/// Passes if the command exits with `status`, and prints `words`.
testing::AssertionResult exits_saying(const std::string& command, int status, const std::string& words);

}  // namespace heddle::test
