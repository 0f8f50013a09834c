#pragma once

#include <string>
#include <vector>

#include "bench/options.hpp"

namespace heddle::command {

/// Every routine of the table, and "level1", "level2" and "level3".
std::vector<std::string> table_names();

/// As cases_of, for one of those. A level leaves out the routines that lack a type.
std::vector<Case> table_cases(const Options& options);

}  // namespace heddle::command
