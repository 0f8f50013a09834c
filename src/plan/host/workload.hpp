/// What routing needs to know of a descriptor.
#pragma once

#include "plan/compose.hpp"
#include "plan/factor/solver.hpp"
#include "plan/host/operand_spaces.hpp"
#include "plan/route.hpp"

namespace heddle::detail {

Workload workload_of(const Level3& call, const OperandSpaces& spaces, Placement placement);
Workload workload_of(const Solver& call, const OperandSpaces& spaces, Placement placement);

}  // namespace heddle::detail
