#pragma once

#include "process/shell.hpp"

namespace heddle::test {

bool has_pattern(const std::string& text, const std::string& pattern);

/// Passes if the command works, and prints something like each pattern and nothing like `unwanted`.
testing::AssertionResult prints(const std::string& command, std::initializer_list<std::string> patterns,
                                const std::string& unwanted = "warning");

}  // namespace heddle::test
