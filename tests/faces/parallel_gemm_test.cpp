// Threads that each have a rocBLAS handle, and multiply at the same moment, in both pointer modes.

#include <barrier>
#include <complex>
#include <random>
#include <thread>

#include "support/hip_array.hpp"

namespace heddle::test {
namespace {

using Exact = std::complex<double>;

template <class T>
T narrowed(Exact value) {
  if constexpr (requires(T z) { z.imag(); })
    return T(value);
  else
    return T(static_cast<float>(value.real()));
}

template <class T>
Exact widened(T value) {
  if constexpr (requires { value.imag(); })
    return value;
  else
    return static_cast<float>(value);
}

struct Shape {
  rocblas_operation transa, transb;
  int m, n, k, padding;
};

// The values are small whole numbers, so that every type holds each sum exactly.
template <class T, class Gemm>
void multiply(Gemm gemm, Shape s, unsigned seed, std::barrier<>& start) {
  std::minstd_rand random(seed);
  const auto draw = [&](int count) {
    std::uniform_int_distribution<int> small(-2, 2);
    std::vector<T> all(count);
    for (T& each : all) each = narrowed<T>({1.0 * small(random), 1.0 * small(random)});
    return all;
  };
  const bool plain_a = s.transa == rocblas_operation_none;
  const bool plain_b = s.transb == rocblas_operation_none;
  const int lda = (plain_a ? s.m : s.k) + s.padding;
  const int ldb = (plain_b ? s.k : s.n) + s.padding;
  const int ldc = s.m + s.padding;
  const std::vector<T> a = draw(lda * (plain_a ? s.k : s.m));
  const std::vector<T> b = draw(ldb * (plain_b ? s.n : s.k));
  const std::vector<T> c = draw(ldc * s.n);
  const T alpha = narrowed<T>({2, -1});
  const T beta = narrowed<T>({-3, 1});
  const HipArray<T> on_a(a);
  const HipArray<T> on_b(b);
  const HipArray<T> by_host(c);
  const HipArray<T> by_device(c);
  const HipArray<T> scalars{alpha, beta};
  const RocblasHandle handle;
  const auto call = [&](int m, int n, int k, const T* times, const T* plus, T* to, int short_a, int short_b,
                        int short_c) {
    return gemm(handle, s.transa, s.transb, m, n, k, times, on_a, lda - short_a, on_b, ldb - short_b, plus, to,
                ldc - short_c);
  };

  start.arrive_and_wait();
  const int cut = s.padding + 1;
  for (const rocblas_status status :
       {call(-1, s.n, s.k, &alpha, &beta, by_host, 0, 0, 0), call(s.m, -1, s.k, &alpha, &beta, by_host, 0, 0, 0),
        call(s.m, s.n, -1, &alpha, &beta, by_host, 0, 0, 0), call(s.m, s.n, s.k, &alpha, &beta, by_host, cut, 0, 0),
        call(s.m, s.n, s.k, &alpha, &beta, by_host, 0, cut, 0), call(s.m, s.n, s.k, &alpha, &beta, by_host, 0, 0, cut)})
    EXPECT_EQ(status, rocblas_status_invalid_size);
  EXPECT_DONE(call(s.m, s.n, s.k, &alpha, &beta, by_host, 0, 0, 0));
  EXPECT_DONE(rocblas_set_pointer_mode(handle, rocblas_pointer_mode_device));
  EXPECT_DONE(call(s.m, s.n, s.k, scalars, scalars + 1, by_device, 0, 0, 0));

  const auto element = [](const std::vector<T>& x, rocblas_operation op, int ld, int i, int j) {
    const Exact value = widened(op == rocblas_operation_none ? x[i + j * ld] : x[j + i * ld]);
    return op == rocblas_operation_conjugate_transpose ? std::conj(value) : value;
  };
  const std::vector<T> first = by_host.values();
  const std::vector<T> second = by_device.values();
  for (int at = 0; at < ldc * s.n; ++at) {
    Exact expected = widened(c[at]);
    if (at % ldc < s.m) {
      Exact sum = 0;
      for (int p = 0; p < s.k; ++p)
        sum += element(a, s.transa, lda, at % ldc, p) * element(b, s.transb, ldb, p, at / ldc);
      expected = widened(alpha) * sum + widened(beta) * expected;
    }
    ASSERT_EQ(widened(first[at]), expected) << "element " << at << ", seed " << seed;
    ASSERT_EQ(widened(second[at]), expected) << "element " << at << ", seed " << seed;
  }
}

TEST(Hip, ThreadsMultiplyAtOnceInEveryType) {
  constexpr auto n = rocblas_operation_none;
  constexpr auto t = rocblas_operation_transpose;
  constexpr auto c = rocblas_operation_conjugate_transpose;
  const std::vector<Shape> shapes{
      {n, n, 3, 2, 4, 0}, {t, n, 33, 17, 40, 3}, {n, c, 16, 48, 32, 0}, {c, t, 65, 9, 70, 1}};
  std::barrier start(5 * std::ssize(shapes));
  std::vector<std::jthread> threads;
  for (const Shape shape : shapes) {
    const auto seed = static_cast<unsigned>(threads.size());
    threads.emplace_back([=, &start] { multiply<rocblas_half>(rocblas_hgemm, shape, seed + 1, start); });
    threads.emplace_back([=, &start] { multiply<float>(rocblas_sgemm, shape, seed + 2, start); });
    threads.emplace_back([=, &start] { multiply<double>(rocblas_dgemm, shape, seed + 3, start); });
    threads.emplace_back([=, &start] { multiply<rocblas_float_complex>(rocblas_cgemm, shape, seed + 4, start); });
    threads.emplace_back([=, &start] { multiply<rocblas_double_complex>(rocblas_zgemm, shape, seed + 5, start); });
  }
}

}  // namespace
}  // namespace heddle::test
