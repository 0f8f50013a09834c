// Threads leave a barrier together, into half, single and double gemm on the null stream, by rocBLAS's names and in
// both pointer modes. The values are small whole numbers, so each result must be exact.

#include <omp.h>
#include <rocblas/rocblas.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

namespace {

constexpr int threads = 12;
constexpr int edge = 24;
constexpr int area = edge * edge;

void require(int status, const char* call) {
  if (status == 0) return;
  std::fprintf(stderr, "%s gave %d\n", call, status);
  std::_Exit(2);
}
#define REQUIRE(call) require(call, #call)

// Computes C = 2 A B - C, and counts the wrong elements. All threads call it together.
template <class T, class Gemm>
int multiply(rocblas_handle handle, Gemm gemm, rocblas_pointer_mode mode) {
  const int thread = omp_get_thread_num();
  const auto value = [&](int e) { return (e * 7 + e / edge + thread) % 5 - 2; };
  // A, B and C, then alpha and beta.
  std::vector<T> host(3UL * area);
  for (int e = 0; e < 3 * area; ++e) host[e] = static_cast<T>(static_cast<float>(value(e)));
  for (const float scalar : {2.0F, -1.0F}) host.push_back(static_cast<T>(scalar));
  T* device = nullptr;
  REQUIRE(hipMalloc(&device, host.size() * sizeof(T)));
  REQUIRE(hipMemcpy(device, host.data(), host.size() * sizeof(T), hipMemcpyHostToDevice));
  REQUIRE(rocblas_set_pointer_mode(handle, mode));
  T* b = device + area;
  T* c = b + area;
  const T* scalars = mode == rocblas_pointer_mode_host ? &host[host.size() - 2] : c + area;

#pragma omp barrier
  REQUIRE(gemm(handle, rocblas_operation_none, rocblas_operation_none, edge, edge, edge, scalars, device, edge, b, edge,
               scalars + 1, c, edge));
  REQUIRE(hipMemcpy(host.data(), c, area * sizeof(T), hipMemcpyDeviceToHost));
  REQUIRE(hipFree(device));

  int wrong = 0;
  for (int e = 0; e < area; ++e) {
    int exact = -value(2 * area + e);
    for (int l = 0; l < edge; ++l) exact += 2 * value(e % edge + l * edge) * value(area + l + e / edge * edge);
    wrong += static_cast<float>(host[e]) != static_cast<float>(exact) ? 1 : 0;
  }
  return wrong;
}

}  // namespace

int main() {
  int wrong = 0;
#pragma omp parallel num_threads(threads) reduction(+ : wrong)
  {
    rocblas_handle handle = nullptr;
    REQUIRE(rocblas_create_handle(&handle));
    for (const rocblas_pointer_mode mode : {rocblas_pointer_mode_host, rocblas_pointer_mode_device}) {
      wrong += multiply<rocblas_half>(handle, rocblas_hgemm, mode);
      wrong += multiply<float>(handle, rocblas_sgemm, mode);
      wrong += multiply<double>(handle, rocblas_dgemm, mode);
    }
    REQUIRE(rocblas_destroy_handle(handle));
  }
  std::printf("%d threads, three types, two pointer modes: %d wrong elements\n", threads, wrong);
  return wrong == 0 ? 0 : 1;
}
