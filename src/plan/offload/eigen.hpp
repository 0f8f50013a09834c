#pragma once

#include "core/gpu_backend.hpp"

namespace heddle::detail {

/// LAPACK's syevd or heevd, for a Hermitian view of host memory that is not empty. It runs on the GPU, if there is one
/// and that is quicker or the host has no LAPACK. Returns `info`.
int solve_eigenproblem(GpuBackend* gpu, const Operand& a, const Operand& values, bool wants_vectors);

}  // namespace heddle::detail
