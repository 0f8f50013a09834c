// A HIP program with a kernel of its own. That kernel, and CUDA's waits, copies and frees, must each find the small
// gemm before them on the stream.

#include <hip/hip_runtime.h>
#include <rocblas/rocblas.h>

#include <cstdio>

namespace {

__global__ void copy_count(const double* from, double* to) { *to = *from; }

}  // namespace

int main() {
  constexpr int trials = 10'000;
  hipStream_t stream = nullptr;
  rocblas_handle handle = nullptr;
  double* memory = nullptr;
  void* ballast = nullptr;
  if (hipStreamCreate(&stream) != hipSuccess || hipHostMalloc(&memory, 3 * sizeof(double)) != hipSuccess ||
      hipMalloc(&ballast, 1) != hipSuccess || rocblas_create_handle(&handle) != rocblas_status_success ||
      rocblas_set_stream(handle, stream) != rocblas_status_success) {
    return 2;
  }
  memory[0] = 0;
  memory[1] = 1;
  double expected = 0;
  int wrong = 0;
  const auto count_then = [&](auto observe) {
    const double one = 1;
    rocblas_dgemm(handle, rocblas_operation_none, rocblas_operation_none, 1, 1, 1, &one, memory + 1, 1, memory + 1, 1,
                  &one, memory, 1);
    wrong += observe() != ++expected ? 1 : 0;
  };
  for (int trial = 0; trial < trials; ++trial) {
    count_then([&] { return cudaStreamSynchronize(stream), memory[0]; });
    count_then([&] { return cudaMemcpy(memory + 2, memory, sizeof(double), cudaMemcpyDeviceToHost), memory[2]; });
    count_then([&] {
      hipLaunchKernelGGL(copy_count, 1, 1, 0, stream, memory, memory + 2);
      hipStreamSynchronize(stream);
      return memory[2];
    });
    void* doomed = nullptr;
    cudaMalloc(&doomed, 1);
    count_then([&] { return cudaFree(doomed), memory[0]; });
  }
  wrong == 0 ? std::puts("all right") : std::printf("%d wrong\n", wrong);
  return wrong == 0 ? 0 : 1;
}
