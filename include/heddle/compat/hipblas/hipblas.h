/* The hipBLAS API. Each function calls rocBLAS's. docs/rocblas.md says what is covered. */
#pragma once

#include <hip/hip_complex.h>
#include <rocsolver/rocsolver.h>

#define hipblasVersionMajor 2
#define hipblasVersionMinor 2
#define hipblasVersionPatch 0

typedef void* hipblasHandle_t;
typedef int64_t hipblasStride;
typedef uint16_t hipblasHalf;
typedef int8_t hipblasInt8;
typedef rocblas_bfloat16 hipblasBfloat16;
typedef hipFloatComplex hipblasComplex;
typedef hipDoubleComplex hipblasDoubleComplex;

/* The options have rocBLAS's numbers. */
/* clang-format off */
typedef enum { HIPBLAS_OP_N = 111, HIPBLAS_OP_T, HIPBLAS_OP_C } hipblasOperation_t;
typedef enum { HIPBLAS_FILL_MODE_UPPER = 121, HIPBLAS_FILL_MODE_LOWER, HIPBLAS_FILL_MODE_FULL } hipblasFillMode_t;
typedef enum { HIPBLAS_DIAG_NON_UNIT = 131, HIPBLAS_DIAG_UNIT } hipblasDiagType_t;
typedef enum { HIPBLAS_SIDE_LEFT = 141, HIPBLAS_SIDE_RIGHT, HIPBLAS_SIDE_BOTH } hipblasSideMode_t;
typedef enum { HIPBLAS_POINTER_MODE_HOST, HIPBLAS_POINTER_MODE_DEVICE } hipblasPointerMode_t;
typedef enum { HIPBLAS_ATOMICS_NOT_ALLOWED, HIPBLAS_ATOMICS_ALLOWED } hipblasAtomicsMode_t;
typedef enum { HIPBLAS_DEFAULT_MATH, HIPBLAS_XF32_XDL_MATH } hipblasMath_t;
typedef enum { HIPBLAS_GEMM_DEFAULT = 160 } hipblasGemmAlgo_t;

typedef enum {
  HIPBLAS_STATUS_SUCCESS, HIPBLAS_STATUS_NOT_INITIALIZED, HIPBLAS_STATUS_ALLOC_FAILED, HIPBLAS_STATUS_INVALID_VALUE,
  HIPBLAS_STATUS_MAPPING_ERROR, HIPBLAS_STATUS_EXECUTION_FAILED, HIPBLAS_STATUS_INTERNAL_ERROR,
  HIPBLAS_STATUS_NOT_SUPPORTED, HIPBLAS_STATUS_ARCH_MISMATCH, HIPBLAS_STATUS_HANDLE_IS_NULLPTR,
  HIPBLAS_STATUS_INVALID_ENUM, HIPBLAS_STATUS_UNKNOWN
} hipblasStatus_t;

/* The Ex functions take these names of types, or those of hipDataType. */
typedef enum {
  HIPBLAS_R_16F = 150, HIPBLAS_R_32F, HIPBLAS_R_64F, HIPBLAS_C_16F, HIPBLAS_C_32F, HIPBLAS_C_64F,
  HIPBLAS_R_8I = 160, HIPBLAS_R_8U, HIPBLAS_R_32I, HIPBLAS_R_32U, HIPBLAS_C_8I, HIPBLAS_C_8U, HIPBLAS_C_32I,
  HIPBLAS_C_32U, HIPBLAS_R_16B, HIPBLAS_C_16B, HIPBLAS_DATATYPE_INVALID = 255
} hipblasDatatype_t;
/* Each is the rocBLAS type of its real sums, with 1000 added. */
typedef enum {
  HIPBLAS_COMPUTE_16F = 1150, HIPBLAS_COMPUTE_32F, HIPBLAS_COMPUTE_64F, HIPBLAS_COMPUTE_32I = 1162
} hipblasComputeType_t;
/* clang-format on */

HEDDLE_C_API hipblasStatus_t heddle_hipblas_status(rocblas_status status);
HEDDLE_C_API hipblasStatus_t heddle_hipblas_status_with_info(rocblas_status status, int* info);
/* `like` is the type of the operands, which decides whether a compute type is complex. */
HEDDLE_C_API rocblas_datatype heddle_hipblas_type(int type, int like);

HEDDLE_C_API const char* hipblasStatusToString(hipblasStatus_t status);

#include <hipblas/routines.h>
