// A program with no kernels, which any C++ compiler builds: a rank-one update by hipBLAS, and its eigenvalues.

#define ROCM_MATHLIBS_API_USE_HIP_COMPLEX
#include <hipblas/hipblas.h>
#include <rocsolver/rocsolver.h>

#include <cstdio>
#include <limits>
#include <vector>

int main() {
  constexpr int n = 3;
  const std::vector<hipFloatComplex> x{{1, 2}, {0, 2}, {4, 0}};
  hipFloatComplex* on_x = nullptr;
  hipFloatComplex* a = nullptr;
  float* values = nullptr;
  rocblas_int* info = nullptr;
  hipblasHandle_t blas = nullptr;
  rocblas_handle solver = nullptr;
  int failed = hipMalloc(&on_x, sizeof(*a) * n) | hipMalloc(&a, sizeof(*a) * n * n) |
               hipMalloc(&values, sizeof(float) * 2 * n) | hipMalloc(&info, sizeof(*info));
  failed |= hipblasCreate(&blas);
  failed |= rocblas_create_handle(&solver);

  const float one = 1;
  std::vector<float> found(n);
  failed |= hipblasSetVector(n, sizeof(*a), x.data(), 1, on_x, 1);
  failed |= hipMemset(a, 0, sizeof(*a) * n * n);
  failed |= hipblasCher(blas, HIPBLAS_FILL_MODE_UPPER, n, &one, on_x, 1, a, n);
  failed |= rocsolver_cheev(solver, rocblas_evect_none, rocblas_fill_upper, n, a, n, values, values + n, info);
  failed |= hipblasGetVector(n, sizeof(float), values, 1, found.data(), 1);

  // The one eigenvalue that is not 0 is the square of x's length.
  float expected = 0;
  for (const hipFloatComplex each : x) expected += (each * hipConjf(each)).x;
  std::printf("The largest eigenvalue is %g, and should be %g. %s\n", found.back(), expected,
              heddle_rocblas_last_error());
  hipFree(on_x), hipFree(a), hipFree(values), hipFree(info), hipblasDestroy(blas), rocblas_destroy_handle(solver);
  const float bound = 4 * n * std::numeric_limits<float>::epsilon() * expected;
  return failed == 0 && std::abs(found.back() - expected) <= bound ? 0 : 1;
}
