#pragma once

#include "bench/options.hpp"

namespace heddle::command {

/// Runs `heddle bench` and prints its report. False if heddle gave a wrong result.
bool bench(Options options);

}  // namespace heddle::command
