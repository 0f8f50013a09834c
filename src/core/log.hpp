/// The log that HEDDLE_LOG asks for.
#pragma once

#include <string>

namespace heddle::detail {

/// It throws if the log cannot be opened.
bool logs();
/// Writes one whole line.
void log_line(std::string line);

}  // namespace heddle::detail
