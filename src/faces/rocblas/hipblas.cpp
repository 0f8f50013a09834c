// What hipBLAS's inline functions share.

#include <hipblas/hipblas.h>

#include <array>

hipblasStatus_t heddle_hipblas_status(rocblas_status status) {
  switch (status) {
    case rocblas_status_success:
    case rocblas_status_size_unchanged: return HIPBLAS_STATUS_SUCCESS;
    case rocblas_status_invalid_handle: return HIPBLAS_STATUS_NOT_INITIALIZED;
    case rocblas_status_not_implemented: return HIPBLAS_STATUS_NOT_SUPPORTED;
    case rocblas_status_invalid_pointer:
    case rocblas_status_invalid_size:
    case rocblas_status_invalid_value: return HIPBLAS_STATUS_INVALID_VALUE;
    case rocblas_status_memory_error: return HIPBLAS_STATUS_ALLOC_FAILED;
    default: return HIPBLAS_STATUS_INTERNAL_ERROR;
  }
}

hipblasStatus_t heddle_hipblas_status_with_info(rocblas_status status, int* info) {
  *info = status == rocblas_status_success ? 0 : -1;
  return heddle_hipblas_status(status);
}

rocblas_datatype heddle_hipblas_type(int type, int like) {
  switch (type) {
    case HIP_R_16F:
    case HIPBLAS_COMPUTE_16F: return rocblas_datatype_f16_r;
    case HIP_R_16BF: return rocblas_datatype_bf16_r;
    case HIP_R_32F: return rocblas_datatype_f32_r;
    case HIP_R_64F: return rocblas_datatype_f64_r;
    case HIP_C_32F: return rocblas_datatype_f32_c;
    case HIP_C_64F: return rocblas_datatype_f64_c;
    case HIP_R_8I: return rocblas_datatype_i8_r;
    case HIP_R_32I:
    case HIPBLAS_COMPUTE_32I: return rocblas_datatype_i32_r;
    case HIPBLAS_COMPUTE_32F:
      return like == HIP_C_32F || like == HIPBLAS_C_32F ? rocblas_datatype_f32_c : rocblas_datatype_f32_r;
    case HIPBLAS_COMPUTE_64F:
      return like == HIP_C_64F || like == HIPBLAS_C_64F ? rocblas_datatype_f64_c : rocblas_datatype_f64_r;
    default: return static_cast<rocblas_datatype>(type);
  }
}

const char* hipblasStatusToString(hipblasStatus_t status) {
  static constexpr std::array names{
      "HIPBLAS_STATUS_SUCCESS",           "HIPBLAS_STATUS_NOT_INITIALIZED", "HIPBLAS_STATUS_ALLOC_FAILED",
      "HIPBLAS_STATUS_INVALID_VALUE",     "HIPBLAS_STATUS_MAPPING_ERROR",   "HIPBLAS_STATUS_EXECUTION_FAILED",
      "HIPBLAS_STATUS_INTERNAL_ERROR",    "HIPBLAS_STATUS_NOT_SUPPORTED",   "HIPBLAS_STATUS_ARCH_MISMATCH",
      "HIPBLAS_STATUS_HANDLE_IS_NULLPTR", "HIPBLAS_STATUS_INVALID_ENUM",    "HIPBLAS_STATUS_UNKNOWN"};
  return status < names.size() ? names.at(status) : "<undefined hipblasStatus_t value>";
}
