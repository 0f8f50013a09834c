// A stand-in for cuSOLVER's eigenvalues and SVD, which is built against its header and computes on host memory. It
// refuses what NVIDIA's manual rules out.

#include <cusolverDn.h>

#include <cstring>

#include "check/jacobi.hpp"
#include "core/cublas_codes.hpp"

namespace {

using namespace heddle;
using namespace heddle::detail;

static_assert(int{cusolver::success} == CUSOLVER_STATUS_SUCCESS &&
              int{cusolver::with_vectors} == CUSOLVER_EIG_MODE_VECTOR);

constexpr std::size_t device_bytes = 4000;
constexpr std::size_t host_bytes = 300;

// Its columns overlap if `ld` is too small.
Operand matrix(const void* data, cudaDataType code, Index rows, Index cols, Index ld) {
  Type type = Type::i8;
  for (const Type known : {Type::f32, Type::f64, Type::c32, Type::c64})
    type = int{cublas::data_type_of(known)} == code ? known : type;
  return {.data = const_cast<void*>(data), .type = type, .rows = rows, .cols = cols, .col_stride = ld};
}

cusolverStatus_t answer(size_t* on_device, size_t* on_host) {
  *on_device = device_bytes;
  *on_host = host_bytes;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t run(const Decomposition& step, bool is_valid, void* on_device, size_t device_size, void* on_host,
                     size_t host_size, int* info) {
  for (const Operand& x : {step.a, step.u, step.v})
    is_valid &= x.empty() || (x.type == step.a.type && x.column_major());
  if (!is_valid || step.values.type != real_type(step.a.type) || device_size < device_bytes || host_size < host_bytes)
    return CUSOLVER_STATUS_INVALID_VALUE;
  std::memset(on_device, 1, device_bytes);
  std::memset(on_host, 1, host_bytes);
  check::decompose(step);
  *info = 0;
  return CUSOLVER_STATUS_SUCCESS;
}

template <class Object>
cusolverStatus_t create(Object* made) {
  return *made = reinterpret_cast<Object>(new char), CUSOLVER_STATUS_SUCCESS;
}
cusolverStatus_t destroy(void* made) { return delete static_cast<char*>(made), CUSOLVER_STATUS_SUCCESS; }

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility push(default)
cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t* handle) { return create(handle); }
cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle) { return destroy(handle); }
cusolverStatus_t cusolverDnCreateParams(cusolverDnParams_t* parameters) { return create(parameters); }
cusolverStatus_t cusolverDnDestroyParams(cusolverDnParams_t parameters) { return destroy(parameters); }
cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t, cudaStream_t) { return CUSOLVER_STATUS_SUCCESS; }

cusolverStatus_t cusolverDnXsyevd_bufferSize(cusolverDnHandle_t, cusolverDnParams_t, cusolverEigMode_t,
                                             cublasFillMode_t, int64_t, cudaDataType, const void*, int64_t,
                                             cudaDataType, const void*, cudaDataType, size_t* on_device,
                                             size_t* on_host) {
  return answer(on_device, on_host);
}

cusolverStatus_t cusolverDnXsyevd(cusolverDnHandle_t, cusolverDnParams_t, cusolverEigMode_t job, cublasFillMode_t uplo,
                                  int64_t n, cudaDataType a_type, void* a, int64_t lda, cudaDataType w_type, void* w,
                                  cudaDataType compute_type, void* on_device, size_t device_size, void* on_host,
                                  size_t host_size, int* info) {
  Decomposition step{Decomposition::eigen, matrix(a, a_type, n, n, lda), matrix(w, w_type, n, 1, n)};
  (uplo == CUBLAS_FILL_MODE_LOWER ? step.a.band.above : step.a.band.below) = 0;
  step.a.structure = Structure::hermitian;
  return run(step, job == CUSOLVER_EIG_MODE_VECTOR && compute_type == a_type, on_device, device_size, on_host,
             host_size, info);
}

cusolverStatus_t cusolverDnXgesvdp_bufferSize(cusolverDnHandle_t, cusolverDnParams_t, cusolverEigMode_t, int, int64_t,
                                              int64_t, cudaDataType, const void*, int64_t, cudaDataType, const void*,
                                              cudaDataType, const void*, int64_t, cudaDataType, const void*, int64_t,
                                              cudaDataType, size_t* on_device, size_t* on_host) {
  return answer(on_device, on_host);
}

cusolverStatus_t cusolverDnXgesvdp(cusolverDnHandle_t, cusolverDnParams_t, cusolverEigMode_t job, int is_economical,
                                   int64_t m, int64_t n, cudaDataType a_type, void* a, int64_t lda, cudaDataType s_type,
                                   void* s, cudaDataType u_type, void* u, int64_t ldu, cudaDataType v_type, void* v,
                                   int64_t ldv, cudaDataType compute_type, void* on_device, size_t device_size,
                                   void* on_host, size_t host_size, int* info, double* perturbation) {
  const Decomposition step{Decomposition::singular, matrix(a, a_type, m, n, lda), matrix(s, s_type, n, 1, n),
                           matrix(u, u_type, m, is_economical != 0 ? n : m, ldu), matrix(v, v_type, n, n, ldv)};
  const cusolverStatus_t status = run(step, job == CUSOLVER_EIG_MODE_VECTOR && compute_type == a_type && m >= n,
                                      on_device, device_size, on_host, host_size, info);
  *perturbation = s_type == CUDA_R_64F && step.values.at<double>(n - 1) == 0 ? 1e-14 : 0;
  return status;
}
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
