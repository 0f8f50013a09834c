// The user's own kernel for integer_product.cpp. GCC cannot offload a file that also holds a CUDA kernel.

#include <cuda_runtime.h>

namespace {

__global__ void multiply(const int* a, const int* b, int* c, int n) {
  int sum = 0;
  for (int l = 0; l < n; ++l) sum += a[threadIdx.x + l * n] * b[l + blockIdx.x * n];
  c[threadIdx.x + blockIdx.x * n] = sum;
}

}  // namespace

// NOLINTNEXTLINE(misc-use-internal-linkage): integer_product.cpp declares it.
bool launch_product(cudaStream_t stream, const int* a, const int* b, int* c, int n) {
  multiply<<<n, n, 0, stream>>>(a, b, c, n);
  return cudaGetLastError() == cudaSuccess;
}
