/// `heddle run`: starts a program with heddle's BLAS and cuBLAS functions in front of its own.
#pragma once

#include <string>
#include <vector>

namespace heddle::command {

struct RunOptions {
  std::string device;
  std::string math;
  int panel = 0;  ///< 0 leaves PBLAS its own.
  bool report = false;
  std::vector<std::string> program;  ///< With its arguments.
};

/// It ends as the program does, and returns only by throwing.
[[noreturn]] void run(const RunOptions& options);

}  // namespace heddle::command
