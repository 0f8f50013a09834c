/// The floating-point exceptions of a level-3 call or a solver that a GPU ran on host operands. A GPU keeps no flags,
/// so they are inferred from the values.
#pragma once

#include "plan/compose.hpp"
#include "plan/factor/solver.hpp"
#include "plan/host/host_memory.hpp"
#include "plan/host/operand_spaces.hpp"

namespace heddle::detail {

/// Raises in this thread the overflow, invalid and divide-by-zero flags that the finished call would have raised here.
void raise_exceptions(const Level3& call, const OperandSpaces& spaces, const OutputWatch& output);
void raise_exceptions(const Solver& call, const OperandSpaces& spaces, const OutputWatch& output);

}  // namespace heddle::detail
