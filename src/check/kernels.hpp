#pragma once

#include "core/call.hpp"
#include "core/decomposition.hpp"

namespace heddle::detail::check {

/// Runs a step now, with the CPU's kernels. If it would use memory that a GPU could not, it throws and writes nothing.
void execute(const Step& step);
void execute(Decomposition step);

}  // namespace heddle::detail::check
