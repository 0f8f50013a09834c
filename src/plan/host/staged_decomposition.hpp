#pragma once

#include "core/decomposition.hpp"
#include "plan/host/host_memory.hpp"

namespace heddle::detail {

/// A = U diag(values) VT, on column-major arrays in pageable memory. A is only read, and has any shape.
struct HostDecomposition {
  Decomposition::Method method = Decomposition::eigen;
  Operand a;
  Operand values;
  Operand u;
  Operand vt;  ///< It is empty for an eigenproblem, where it would be U's adjoint.
};

/// Runs it on copies on a GPU, and returns when the results are back. It throws Status::out_of_memory if they do not
/// fit, and otherwise as Executor::decompose does.
void run_staged(const char* routine, GpuBackend& device, const HostDecomposition& call, HostMemory& memory);

}  // namespace heddle::detail
