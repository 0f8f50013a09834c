/* The rocSOLVER API, for the solvers that heddle has. docs/rocblas.md says what is covered. */
#pragma once

#include <rocblas/rocblas.h>

#define ROCSOLVER_VERSION_MAJOR 3
#define ROCSOLVER_VERSION_MINOR 26
#define ROCSOLVER_VERSION_PATCH 0

/* clang-format off */
typedef enum rocblas_evect_ HEDDLE_ANY_INT {
  rocblas_evect_original = 211, rocblas_evect_tridiagonal, rocblas_evect_none
} rocblas_evect;
/* clang-format on */

#include <rocsolver/routines.h>
