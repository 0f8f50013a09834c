#pragma once

namespace heddle::command {

/// Prints what `heddle info` reports.
void print_info();

}  // namespace heddle::command
