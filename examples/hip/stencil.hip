// A kernel with shared memory builds a matrix, and rocSOLVER and hipBLAS solve with it, all in one stream's order.

#include <hip/hip_runtime.h>
#include <hipblas/hipblas.h>
#include <rocsolver/rocsolver.h>

#include <cstdlib>
#include <iostream>
#include <limits>

#define CHECK(call)                                \
  if ((call) != 0) {                               \
    std::cerr << "failed: " << #call << std::endl; \
    std::exit(1);                                  \
  }

constexpr int n = 128;

// Block j writes column j of the second-difference matrix, and sums it, so that A x = b has x all ones.
__global__ void second_difference(double* a, double* b) {
  __shared__ double sums[n];
  const int i = threadIdx.x, j = blockIdx.x;
  sums[i] = a[i + j * n] = i == j ? 2 : abs(i - j) == 1 ? -1 : 0;
  for (int half = n / 2; half > 0; half /= 2) {
    __syncthreads();
    if (i < half) sums[i] += sums[i + half];
  }
  if (i == 0) b[j] = sums[0];
}

int main() {
  hipStream_t stream;
  rocblas_handle solver;
  hipblasHandle_t blas;
  CHECK(hipStreamCreate(&stream));
  CHECK(rocblas_create_handle(&solver));
  CHECK(rocblas_set_stream(solver, stream));
  CHECK(hipblasCreate(&blas));
  CHECK(hipblasSetStream(blas, stream));
  double *a, *b;
  rocblas_int *pivots, *info;
  CHECK(hipMalloc(&a, sizeof(double) * n * n));
  CHECK(hipMalloc(&b, sizeof(double) * n));
  CHECK(hipMalloc(&pivots, sizeof(rocblas_int) * n));
  CHECK(hipMalloc(&info, sizeof(rocblas_int)));

  second_difference<<<n, n, 0, stream>>>(a, b);
  CHECK(hipGetLastError());
  CHECK(rocsolver_dgetrf(solver, n, n, a, n, pivots, info));
  CHECK(rocsolver_dgetrs(solver, rocblas_operation_none, n, 1, a, n, pivots, b, n));
  double sum = 0;
  CHECK(hipblasDasum(blas, n, b, 1, &sum));

  hipDeviceProp_t device;
  CHECK(hipGetDeviceProperties(&device, 0));
  std::cout << "On " << device.name << " the mean of x is " << sum / n << std::endl;
  CHECK(hipFree(a) | hipFree(b) | hipFree(pivots) | hipFree(info));
  CHECK(hipblasDestroy(blas) | rocblas_destroy_handle(solver) | hipStreamDestroy(stream));
  // The condition number is under n squared.
  return std::abs(sum / n - 1) <= n * n * std::numeric_limits<double>::epsilon() ? 0 : 1;
}
