/* The rocBLAS API, on heddle. docs/rocblas.md says what is covered, and rocblas/routines.h lists the routines. */
#pragma once

#include <assert.h>
#include <hip/detail/halves.h>
#include <hip/hip_runtime.h>
#ifdef ROCM_MATHLIBS_API_USE_HIP_COMPLEX
#include <hip/hip_complex.h>
#endif

#define ROCBLAS_VERSION_MAJOR 4
#define ROCBLAS_VERSION_MINOR 4
#define ROCBLAS_VERSION_PATCH 0

typedef int32_t rocblas_int;
typedef int64_t rocblas_stride;
typedef float rocblas_float;
typedef double rocblas_double;
typedef struct _rocblas_handle* rocblas_handle;

#ifdef __cplusplus
#include <complex>

typedef HeddleHalf<false> rocblas_half;
typedef HeddleHalf<true> rocblas_bfloat16;

template <class T>
using rocblas_complex_num = std::complex<T>;
#else
/* clang-format off */
typedef struct { uint16_t data; } rocblas_half;
typedef struct { uint16_t data; } rocblas_bfloat16;
/* clang-format on */
#endif

#ifdef ROCM_MATHLIBS_API_USE_HIP_COMPLEX
typedef hipFloatComplex rocblas_float_complex;
typedef hipDoubleComplex rocblas_double_complex;
#elif defined(__cplusplus)
typedef std::complex<float> rocblas_float_complex;
typedef std::complex<double> rocblas_double_complex;
#else
/* clang-format off */
typedef struct { float x, y; } rocblas_float_complex;
typedef struct { double x, y; } rocblas_double_complex;
/* clang-format on */
#endif

/* clang-format off */
typedef enum rocblas_operation_ HEDDLE_ANY_INT {
  rocblas_operation_none = 111, rocblas_operation_transpose, rocblas_operation_conjugate_transpose
} rocblas_operation;
typedef enum rocblas_fill_ HEDDLE_ANY_INT { rocblas_fill_upper = 121, rocblas_fill_lower, rocblas_fill_full } rocblas_fill;
typedef enum rocblas_diagonal_ HEDDLE_ANY_INT { rocblas_diagonal_non_unit = 131, rocblas_diagonal_unit } rocblas_diagonal;
typedef enum rocblas_side_ HEDDLE_ANY_INT { rocblas_side_left = 141, rocblas_side_right, rocblas_side_both } rocblas_side;
typedef enum rocblas_pointer_mode_ HEDDLE_ANY_INT { rocblas_pointer_mode_host, rocblas_pointer_mode_device } rocblas_pointer_mode;
typedef enum rocblas_atomics_mode_ { rocblas_atomics_not_allowed, rocblas_atomics_allowed } rocblas_atomics_mode;
typedef enum rocblas_math_mode_ HEDDLE_ANY_INT { rocblas_default_math, rocblas_xf32_xdl_math_op } rocblas_math_mode;
typedef enum rocblas_gemm_algo_ { rocblas_gemm_algo_standard, rocblas_gemm_algo_solution_index } rocblas_gemm_algo;
typedef enum rocblas_gemm_flags_ { rocblas_gemm_flags_none = 0, rocblas_gemm_flags_use_cu_efficiency = 2 } rocblas_gemm_flags;

typedef enum rocblas_datatype_ HEDDLE_ANY_INT {
  rocblas_datatype_f16_r = 150, rocblas_datatype_f32_r, rocblas_datatype_f64_r,
  rocblas_datatype_f16_c, rocblas_datatype_f32_c, rocblas_datatype_f64_c,
  rocblas_datatype_i8_r = 160, rocblas_datatype_u8_r, rocblas_datatype_i32_r, rocblas_datatype_u32_r,
  rocblas_datatype_i8_c, rocblas_datatype_u8_c, rocblas_datatype_i32_c, rocblas_datatype_u32_c,
  rocblas_datatype_bf16_r, rocblas_datatype_bf16_c,
  rocblas_datatype_invalid = 255
} rocblas_datatype;

typedef enum rocblas_status_ HEDDLE_ANY_INT {
  rocblas_status_success, rocblas_status_invalid_handle, rocblas_status_not_implemented,
  rocblas_status_invalid_pointer, rocblas_status_invalid_size, rocblas_status_memory_error,
  rocblas_status_internal_error, rocblas_status_perf_degraded, rocblas_status_size_query_mismatch,
  rocblas_status_size_increased, rocblas_status_size_unchanged, rocblas_status_invalid_value,
  rocblas_status_continue, rocblas_status_check_numerics_fail, rocblas_status_excluded_from_build,
  rocblas_status_arch_mismatch
} rocblas_status;
/* clang-format on */

/* heddle's additions, for merging small calls where it would not by itself. docs/small-calls.md explains them. */
HEDDLE_C_API rocblas_status heddle_rocblas_begin_batch(rocblas_handle handle);
HEDDLE_C_API rocblas_status heddle_rocblas_end_batch(rocblas_handle handle);
HEDDLE_C_API rocblas_status heddle_rocblas_merge_any_memory(rocblas_handle handle);
/* Another: the cause of the latest status that this thread got for a bad argument or from the device. */
HEDDLE_C_API const char* heddle_rocblas_last_error(void);

HEDDLE_C_API void rocblas_initialize(void);
HEDDLE_C_API const char* rocblas_status_to_string(rocblas_status status);
HEDDLE_C_API rocblas_status rocblas_get_version_string_size(size_t* length);
HEDDLE_C_API rocblas_status rocblas_get_version_string(char* text, size_t length);

HEDDLE_C_API rocblas_status rocblas_create_handle(rocblas_handle* handle);
HEDDLE_C_API rocblas_status rocblas_destroy_handle(rocblas_handle handle);
HEDDLE_C_API rocblas_status rocblas_set_stream(rocblas_handle handle, hipStream_t stream);
HEDDLE_C_API rocblas_status rocblas_get_stream(rocblas_handle handle, hipStream_t* stream);
HEDDLE_C_API rocblas_status rocblas_set_pointer_mode(rocblas_handle handle, rocblas_pointer_mode mode);
HEDDLE_C_API rocblas_status rocblas_get_pointer_mode(rocblas_handle handle, rocblas_pointer_mode* mode);
HEDDLE_C_API rocblas_status rocblas_set_math_mode(rocblas_handle handle, rocblas_math_mode mode);
HEDDLE_C_API rocblas_status rocblas_get_math_mode(rocblas_handle handle, rocblas_math_mode* mode);
/* Results repeat in either mode. */
HEDDLE_C_API rocblas_status rocblas_set_atomics_mode(rocblas_handle handle, rocblas_atomics_mode mode);
HEDDLE_C_API rocblas_status rocblas_get_atomics_mode(rocblas_handle handle, rocblas_atomics_mode* mode);

/* Calls take their workspace from a pool, so a handle's is recorded and never used. During a size query routines do
   nothing, and the answer is 0. */
HEDDLE_C_API rocblas_status rocblas_set_workspace(rocblas_handle handle, void* memory, size_t bytes);
HEDDLE_C_API rocblas_status rocblas_set_device_memory_size(rocblas_handle handle, size_t bytes);
HEDDLE_C_API rocblas_status rocblas_get_device_memory_size(rocblas_handle handle, size_t* bytes);
HEDDLE_C_API rocblas_status rocblas_start_device_memory_size_query(rocblas_handle handle);
HEDDLE_C_API rocblas_status rocblas_stop_device_memory_size_query(rocblas_handle handle, size_t* bytes);
HEDDLE_C_API bool rocblas_is_device_memory_size_query(rocblas_handle handle);
HEDDLE_C_API bool rocblas_is_managing_device_memory(rocblas_handle handle);
HEDDLE_C_API bool rocblas_is_user_managing_device_memory(rocblas_handle handle);

#include <rocblas/routines.h>
