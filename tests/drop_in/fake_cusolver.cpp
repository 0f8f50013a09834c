// A stand-in for cuSOLVER and cuBLAS, built against their headers. Its routines compute nothing, and give a status that
// the real ones never do. A handle's address is its math mode.

#include <cusolverDn.h>

#include <cstdint>

#include "core/cublas_codes.hpp"

namespace {

constexpr auto reached = static_cast<cusolverStatus_t>(29);
constexpr auto blas_reached = static_cast<cublasStatus_t>(29);

static_assert(int{heddle::detail::cusolver::execution_failed} == CUSOLVER_STATUS_EXECUTION_FAILED);

template <class Status, class T>
Status answer(T* to, std::uintptr_t value) {
  *to = static_cast<T>(value);
  return {};
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility push(default)
cusolverStatus_t cusolverDnGetStream(cusolverDnHandle_t, cudaStream_t* stream) {
  return *stream = nullptr, CUSOLVER_STATUS_SUCCESS;
}
#if CUSOLVER_VER_MAJOR >= 12
cusolverStatus_t cusolverDnGetMathMode(cusolverDnHandle_t handle, cusolverMathMode_t* mode) {
  return answer<cusolverStatus_t>(mode, reinterpret_cast<std::uintptr_t>(handle));
}
#endif
cublasStatus_t cublasGetStream_v2(cublasHandle_t, cudaStream_t* stream) {
  return *stream = nullptr, CUBLAS_STATUS_SUCCESS;
}
cublasStatus_t cublasGetPointerMode_v2(cublasHandle_t, cublasPointerMode_t* mode) {
  return answer<cublasStatus_t>(mode, 0);
}
cublasStatus_t cublasGetSmCountTarget(cublasHandle_t, int* count) { return answer<cublasStatus_t>(count, 0); }
cublasStatus_t cublasGetMathMode(cublasHandle_t handle, cublasMath_t* mode) {
  return answer<cublasStatus_t>(mode, reinterpret_cast<std::uintptr_t>(handle) - 1);
}

cusolverStatus_t cusolverDnDgetrf(cusolverDnHandle_t, int, int, double*, int, double*, int*, int*) { return reached; }
cusolverStatus_t cusolverDnDgetrs(cusolverDnHandle_t, cublasOperation_t, int, int, const double*, int, const int*,
                                  double*, int, int*) {
  return reached;
}
cusolverStatus_t cusolverDnDpotrf(cusolverDnHandle_t, cublasFillMode_t, int, double*, int, double*, int, int*) {
  return reached;
}
cusolverStatus_t cusolverDnDpotrs(cusolverDnHandle_t, cublasFillMode_t, int, int, const double*, int, double*, int,
                                  int*) {
  return reached;
}
cusolverStatus_t cusolverDnDgeqrf(cusolverDnHandle_t, int, int, double*, int, double*, double*, int, int*) {
  return reached;
}
cusolverStatus_t cusolverDnDorgqr(cusolverDnHandle_t, int, int, int, double*, int, const double*, double*, int, int*) {
  return reached;
}
cusolverStatus_t cusolverDnXgetrf(cusolverDnHandle_t, cusolverDnParams_t, int64_t, int64_t, cudaDataType, void*,
                                  int64_t, int64_t*, cudaDataType, void*, size_t, void*, size_t, int*) {
  return reached;
}
cusolverStatus_t cusolverDnXgetrs(cusolverDnHandle_t, cusolverDnParams_t, cublasOperation_t, int64_t, int64_t,
                                  cudaDataType, const void*, int64_t, const int64_t*, cudaDataType, void*, int64_t,
                                  int*) {
  return reached;
}
cusolverStatus_t cusolverDnXpotrf(cusolverDnHandle_t, cusolverDnParams_t, cublasFillMode_t, int64_t, cudaDataType,
                                  void*, int64_t, cudaDataType, void*, size_t, void*, size_t, int*) {
  return reached;
}
cusolverStatus_t cusolverDnXpotrs(cusolverDnHandle_t, cusolverDnParams_t, cublasFillMode_t, int64_t, int64_t,
                                  cudaDataType, const void*, int64_t, cudaDataType, void*, int64_t, int*) {
  return reached;
}
cusolverStatus_t cusolverDnXgeqrf(cusolverDnHandle_t, cusolverDnParams_t, int64_t, int64_t, cudaDataType, void*,
                                  int64_t, cudaDataType, void*, cudaDataType, void*, size_t, void*, size_t, int*) {
  return reached;
}
cublasStatus_t cublasDtrsm_v2(cublasHandle_t, cublasSideMode_t, cublasFillMode_t, cublasOperation_t, cublasDiagType_t,
                              int, int, const double*, const double*, int, double*, int) {
  return blas_reached;
}
cublasStatus_t cublasDsyrk_v2_64(cublasHandle_t, cublasFillMode_t, cublasOperation_t, int64_t, int64_t, const double*,
                                 const double*, int64_t, const double*, double*, int64_t) {
  return blas_reached;
}
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
