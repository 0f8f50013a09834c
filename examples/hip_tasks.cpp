// OpenMP tasks on 16 threads. Each allocates, copies, multiplies integers, checks and frees, on a stream of its own.
// Built by `nvcc -x cu` and run on a GPU, each also multiplies with the kernel below, on the same stream.

#include <hip/hip_runtime.h>
#include <rocblas/rocblas.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

namespace {

constexpr int tasks = 64;

void require(int status, const char* call) {
  if (status == 0) return;
  std::fprintf(stderr, "%s gave %d\n", call, status);
  std::_Exit(2);
}
#define REQUIRE(call) require(call, #call)

__host__ __device__ int element_of_product(const int* a, const int* b, int n, int e) {
  int sum = 0;
  for (int l = 0; l < n; ++l) sum += a[e % n + l * n] * b[l + e / n * n];
  return sum;
}

#ifdef __CUDACC__
__global__ void multiply(const int* a, const int* b, int* c, int n) {
  const int e = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  c[e] = element_of_product(a, b, n, e);
}
#endif

// Returns the number of wrong elements.
int run_task(int task, [[maybe_unused]] bool with_own_kernel) {
  const int n = 5 + task * 13 % 60;
  const std::size_t area = static_cast<std::size_t>(n) * n;
  std::vector<int> inputs(2 * area);
  for (std::size_t e = 0; e < inputs.size(); ++e) inputs[e] = static_cast<int>((e * 7919 + task) % 2001) - 1000;

  hipStream_t stream = nullptr;
  rocblas_handle handle = nullptr;
  int* a = nullptr;
  REQUIRE(hipStreamCreate(&stream));
  REQUIRE(rocblas_create_handle(&handle));
  REQUIRE(rocblas_set_stream(handle, stream));
  REQUIRE(hipMallocAsync(&a, 4 * area * sizeof(int), stream));
  int* b = a + area;
  int* c = b + area;
  REQUIRE(hipMemcpyAsync(a, inputs.data(), inputs.size() * sizeof(int), hipMemcpyHostToDevice, stream));

  const int one = 1;
  const int zero = 0;
  const rocblas_datatype i32 = rocblas_datatype_i32_r;
  REQUIRE(rocblas_gemm_ex(handle, rocblas_operation_none, rocblas_operation_none, n, n, n, &one, a, i32, n, b, i32, n,
                          &zero, c, i32, n, c, i32, n, i32, rocblas_gemm_algo_standard, 0, 0));
  std::vector<int> products(area);
#ifdef __CUDACC__
  if (with_own_kernel) {
    hipLaunchKernelGGL(multiply, n, n, 0, stream, a, b, c + area, n);
    REQUIRE(hipGetLastError());
    products.resize(2 * area);
  }
#endif
  REQUIRE(hipMemcpyAsync(products.data(), c, products.size() * sizeof(int), hipMemcpyDeviceToHost, stream));
  REQUIRE(hipFreeAsync(a, stream));
  REQUIRE(hipStreamSynchronize(stream));
  REQUIRE(rocblas_destroy_handle(handle));
  REQUIRE(hipStreamDestroy(stream));

  int wrong = 0;
  for (std::size_t e = 0; e < products.size(); ++e) {
    wrong += products[e] != element_of_product(inputs.data(), &inputs[area], n, static_cast<int>(e % area)) ? 1 : 0;
  }
  return wrong;
}

}  // namespace

int main() {
  hipDeviceProp_t device;
  REQUIRE(hipGetDeviceProperties(&device, 0));
#ifdef __CUDACC__
  const bool with_own_kernel = std::strncmp(device.gcnArchName, "sm_", 3) == 0;
#else
  const bool with_own_kernel = false;
#endif

  int wrong = 0;
#pragma omp parallel num_threads(16)
#pragma omp single
  for (int task = 0; task < tasks; ++task) {
#pragma omp task
    {
      const int found = run_task(task, with_own_kernel);
#pragma omp atomic
      wrong += found;
    }
  }
  std::printf("%d tasks on %s, by heddle%s: %d wrong elements\n", tasks, device.name,
              with_own_kernel ? " and by their own kernel" : "", wrong);
  return wrong == 0 ? 0 : 1;
}
