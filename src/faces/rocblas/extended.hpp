/// What the generated functions call that take their types as arguments, or have no entry in the routine table.
#pragma once

#include <rocsolver/rocsolver.h>

#include "faces/rocblas/extra_routines.hpp"
#include "faces/rocblas/forward.hpp"

namespace heddle::flat {

/// For a type that heddle lacks it gives one that no routine takes.
Type type_of(rocblas_datatype type);

/// As forward, if rocBLAS has the routine in these types. `may_be_real` is whether complex vectors take a real scalar.
rocblas_status forward_ex(rocblas_handle handle, const Routine& routine, Type execution, bool may_be_real,
                          Arguments&& arguments);

/// p.c is D.
rocblas_status gemm_ex(rocblas_handle handle, Arguments&& p, Array c, Index ldc);

rocblas_status eigensolve(rocblas_handle handle, rocblas_evect evect, rocblas_fill uplo, Index n, Array a, Index lda,
                          Array values, rocblas_int* info);

}  // namespace heddle::flat
