// A program in rocBLAS's and HIP's names alone: it squares a batch of matrices, and checks them.
// Under nvcc, a kernel of its own fills them, on the same stream.

#include <hip/hip_runtime.h>
#include <rocblas/rocblas.h>

#include <cstdio>
#include <vector>

namespace {

constexpr int n = 8;
constexpr int area = n * n;
constexpr int count = 100;

#ifdef __CUDACC__
__global__ void fill(float* a) { a[hipBlockIdx_x * area + hipThreadIdx_x] = static_cast<float>(hipBlockIdx_x); }
#endif

// Matrix number b holds b throughout.
hipError_t fill_batch(float* a, hipStream_t stream) {
#ifdef __CUDACC__
  hipLaunchKernelGGL(fill, count, area, 0, stream, a);
  return hipGetLastError();
#else
  std::vector<float> host;
  for (int b = 0; b < count; ++b) host.insert(host.end(), area, static_cast<float>(b));
  return hipMemcpyAsync(a, host.data(), host.size() * sizeof(float), hipMemcpyHostToDevice, stream);
#endif
}

}  // namespace

int main() {
  std::vector<float> squares(area * count);
  const std::size_t bytes = squares.size() * sizeof(float);
  const float one = 1;
  const float zero = 0;
  hipStream_t stream = nullptr;
  rocblas_handle handle = nullptr;
  float* a = nullptr;
  float* c = nullptr;

  const bool ran =
      hipStreamCreate(&stream) == hipSuccess && hipMalloc(&a, bytes) == hipSuccess &&
      hipMalloc(&c, bytes) == hipSuccess && rocblas_create_handle(&handle) == rocblas_status_success &&
      rocblas_set_stream(handle, stream) == rocblas_status_success && fill_batch(a, stream) == hipSuccess &&
      rocblas_sgemm_strided_batched(handle, rocblas_operation_none, rocblas_operation_none, n, n, n, &one, a, n, area,
                                    a, n, area, &zero, c, n, area, count) == rocblas_status_success &&
      hipMemcpy(squares.data(), c, bytes, hipMemcpyDeviceToHost) == hipSuccess;
  rocblas_destroy_handle(handle);
  hipFree(a);
  hipFree(c);
  hipStreamDestroy(stream);

  int wrong = 0;
  for (int e = 0; e < area * count; ++e) {
    const int b = e / area;
    if (squares[e] != static_cast<float>(n * b * b)) ++wrong;
  }
  std::printf("%s; %d wrong elements\n", ran ? "all calls succeeded" : "a call failed", wrong);
  return ran && wrong == 0 ? 0 : 1;
}
