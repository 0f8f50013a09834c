#pragma once

#include "plan/factor/solver.hpp"
#include "plan/host/host_memory.hpp"
#include "plan/host/operand_spaces.hpp"

namespace heddle::detail {

/// Runs a solver on a GPU, on whole copies of its host operands, which cross the bus once each way. It returns when the
/// results are back. No earlier work may still be using the operands.
///
/// It throws Status::out_of_memory, with nothing written, if the copies do not fit.
void run_staged(const char* routine, GpuBackend& device, const Solver& call, const OperandSpaces& spaces,
                HostMemory& memory);

}  // namespace heddle::detail
