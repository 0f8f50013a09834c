// The routines that only rocBLAS, rocSOLVER and hipBLAS have. Most values are chosen so that the results are exact.

#include <hipblas/hipblas.h>

#include <cmath>
#include <complex>
#include <limits>
#include <random>

#include "support/hip_array.hpp"

namespace heddle::test {
namespace {

using Z = std::complex<double>;
using Zs = std::vector<Z>;
using Doubles = std::vector<double>;
constexpr auto lower = rocblas_fill_lower;
constexpr auto upper = rocblas_fill_upper;
constexpr auto plain = rocblas_operation_none;
constexpr double epsilon = std::numeric_limits<double>::epsilon();

Zs whole_numbers(int count, unsigned seed) {
  std::minstd_rand random(seed);
  std::uniform_int_distribution<int> small(-9, 9);
  Zs all(count);
  for (Z& each : all) each = {1.0 * small(random), 1.0 * small(random)};
  return all;
}

template <class Half>
std::vector<float> floats(const HipArray<Half>& halves) {
  const std::vector<Half> all = halves.values();
  return {all.begin(), all.end()};
}

TEST(RocblasExtras, AComplexSineIsConjugatedForY) {
  const RocblasHandle handle;
  const Zs x = whole_numbers(40, 1);
  const Zs y = whole_numbers(40, 2);
  const double c = 2;
  const Z s(3, -5);
  const Z complex_c(2, 7);
  const HipArray<Z> a(x);
  const HipArray<Z> b(y);
  const HipArray<Z> a_ex(x);
  const HipArray<Z> b_ex(y);
  constexpr auto z = rocblas_datatype_f64_c;
  EXPECT_DONE(rocblas_zrot(handle, 40, a, 1, b, 1, &c, &s));
  EXPECT_DONE(rocblas_rot_strided_batched_ex(handle, 20, a_ex, z, 1, 20, b_ex, z, 1, 20, &complex_c, &s, z, 2, z));
  Zs new_x;
  Zs new_y;
  for (int i = 0; i < 40; ++i) new_x.push_back(c * x[i] + s * y[i]), new_y.push_back(c * y[i] - std::conj(s) * x[i]);
  EXPECT_EQ(a.values(), new_x);
  EXPECT_EQ(b.values(), new_y);
  EXPECT_EQ(a_ex.values(), new_x);
  EXPECT_EQ(b_ex.values(), new_y);
}

void expect_symmetric_level2(int n, rocblas_fill uplo) {
  const RocblasHandle handle;
  const Zs a = whole_numbers(n * n, 1);
  const Zs x = whole_numbers(n, 2);
  const Zs y = whole_numbers(n, 3);
  const Z alpha(2, -3);
  const Z beta(-1, 2);
  Zs product = y;
  Zs once = a;
  Zs twice = a;
  Zs packed;
  Zs packed_once;
  for (Z& each : product) each *= beta;
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < n; ++i) {
      const bool is_stored = uplo == lower ? i >= j : i <= j;
      product[i] += alpha * (is_stored ? a[i + j * n] : a[j + i * n]) * x[j];
      if (!is_stored) continue;
      once[i + j * n] += alpha * x[i] * x[j];
      twice[i + j * n] += alpha * (x[i] * y[j] + y[i] * x[j]);
      packed.push_back(a[i + j * n]), packed_once.push_back(once[i + j * n]);
    }
  }
  const HipArray<Z> on_x(x);
  const HipArray<Z> on_y(y);
  const HipArray<Z> a1(a);
  const HipArray<Z> a2(a);
  const HipArray<Z> ap(packed);
  const HipArray<Z> out(y);
  EXPECT_DONE(rocblas_zsymv(handle, uplo, n, &alpha, a1, n, on_x, 1, &beta, out, 1));
  EXPECT_DONE(rocblas_zsyr(handle, uplo, n, &alpha, on_x, 1, a1, n));
  EXPECT_DONE(rocblas_zsyr2(handle, uplo, n, &alpha, on_x, 1, on_y, 1, a2, n));
  EXPECT_DONE(rocblas_zspr(handle, uplo, n, &alpha, on_x, 1, ap));
  EXPECT_EQ(out.values(), product);
  EXPECT_EQ(a1.values(), once);
  EXPECT_EQ(a2.values(), twice);
  EXPECT_EQ(ap.values(), packed_once);
}

TEST(RocblasExtras, ComplexSymmetricLevel2ConjugatesNothing) {
  for (const int n : {5, 150}) {
    for (const rocblas_fill uplo : {lower, upper}) expect_symmetric_level2(n, uplo);
  }
}

TEST(RocblasExtras, SyrkxAndHerkxWriteOneTriangleOfAProduct) {
  const RocblasHandle handle;
  constexpr int k = 7;
  for (const int n : {6, 140}) {
    const Zs a = whole_numbers(n * k, 1);
    const Zs b = whole_numbers(n * k, 2);
    const Zs c = whole_numbers(n * n, 3);
    const Z alpha(2, 1);
    const Z beta(3, 0);
    const double real_beta = 3;
    Zs symmetric = c;
    Zs hermitian = c;
    for (int j = 0; j < n; ++j) {
      for (int i = j; i < n; ++i) {
        Z& s = symmetric[i + j * n] *= beta;
        Z& h = hermitian[i + j * n] *= beta;
        for (int p = 0; p < k; ++p)
          s += alpha * a[i + p * n] * b[j + p * n], h += alpha * std::conj(a[p + i * k]) * b[p + j * k];
        if (i == j) h = h.real();
      }
    }
    const HipArray<Z> on_a(a);
    const HipArray<Z> on_b(b);
    const HipArray<Z> s(c);
    const HipArray<Z> h(c);
    EXPECT_DONE(rocblas_zsyrkx(handle, lower, plain, n, k, &alpha, on_a, n, on_b, n, &beta, s, n));
    EXPECT_DONE(rocblas_zherkx(handle, lower, rocblas_operation_conjugate_transpose, n, k, &alpha, on_a, k, on_b, k,
                               &real_beta, h, n));
    EXPECT_EQ(s.values(), symmetric);
    EXPECT_EQ(h.values(), hermitian);
  }
}

TEST(RocblasExtras, TrtriWritesAWholeInverse) {
  const RocblasHandle handle;
  const HipArray<double> a{2, 4, NAN, 8, 1, 3, NAN, 1};
  const HipArray<double> inverse(Doubles(12, 9));
  EXPECT_EQ(rocblas_dtrtri(handle, lower, rocblas_diagonal_unit, 2, a, 1, inverse, 2), rocblas_status_invalid_size);
  EXPECT_EQ(inverse.values(), Doubles(12, 9));
  EXPECT_DONE(rocblas_dtrtri_strided_batched(handle, lower, rocblas_diagonal_non_unit, 2, a, 2, 4, inverse, 3, 6, 2));
  EXPECT_EQ(inverse.values(), (Doubles{0.5, -0.25, 9, 0, 0.125, 9, 1, -3, 9, 0, 1, 9}));
  using C = rocblas_float_complex;
  const HipArray<C> z{7, 7, C(1, 2), 7};
  EXPECT_DONE(rocblas_ctrtri(handle, upper, rocblas_diagonal_unit, 2, z, 2, z, 2));
  EXPECT_EQ(z.values(), (std::vector<C>{1, 0, C(-1, -2), 1}));
}

template <class Half>
void check_level1_in(rocblas_datatype type) {
  const RocblasHandle handle;
  constexpr auto f32 = rocblas_datatype_f32_r;
  const HipArray<Half> x{Half(3), Half(4), Half(5), Half(12)};
  const HipArray<Half> y{Half(1), Half(2), Half(-1), Half(1)};
  std::vector<Half> on_host(2);
  EXPECT_DONE(rocblas_dot_ex(handle, 4, x, type, 1, y, type, -1, on_host.data(), type, f32));
  EXPECT_EQ(static_cast<float>(on_host[0]), 21);
  EXPECT_DONE(rocblas_nrm2_strided_batched_ex(handle, 2, x, type, 1, 2, 2, on_host.data(), type, f32));
  EXPECT_EQ(std::vector<float>(on_host.begin(), on_host.end()), (std::vector<float>{5, 13}));
  EXPECT_DONE(rocblas_dotc_ex(handle, 0, nullptr, type, 1, nullptr, type, 1, on_host.data(), type, f32));
  EXPECT_DONE(rocblas_nrm2_ex(handle, 2, x, type, 0, &on_host[1], type, f32));
  EXPECT_EQ(std::vector<float>(on_host.begin(), on_host.end()), (std::vector<float>{0, 0}));
  const float two = 2;
  const Half three(3);
  EXPECT_DONE(rocblas_axpy_ex(handle, 4, &two, f32, x, type, 1, y, type, 1, f32));
  EXPECT_DONE(rocblas_scal_ex(handle, 2, &three, type, y, type, 2, f32));
  EXPECT_EQ(floats(y), (std::vector<float>{21, 10, 27, 25}));

  EXPECT_DONE(rocblas_set_pointer_mode(handle, rocblas_pointer_mode_device));
  const HipArray<Half> two_values{Half(2), Half(1)};
  EXPECT_DONE(rocblas_rot_ex(handle, 4, x, type, 1, y, type, 1, two_values, two_values + 1, type, f32));
  EXPECT_EQ(floats(x), (std::vector<float>{27, 18, 37, 49}));
  EXPECT_EQ(floats(y), (std::vector<float>{39, 16, 49, 38}));
  x.set({Half(1), Half(2), Half(3), Half(4)});
  const HipArray<Half*> pointers{x + 2, x};
  const auto* items = static_cast<const void*>(static_cast<Half**>(pointers));
  EXPECT_DONE(rocblas_dot_batched_ex(handle, 2, items, type, 1, items, type, 1, 2, two_values, type, f32));
  EXPECT_EQ(floats(two_values), (std::vector<float>{25, 5}));
}

TEST(RocblasExtras, Level1TakesSixteenBits) {
  check_level1_in<rocblas_half>(rocblas_datatype_f16_r);
  check_level1_in<rocblas_bfloat16>(rocblas_datatype_bf16_r);
  const RocblasHandle handle;
  // Sums in 16 bits would stop at 2048.
  const HipArray<rocblas_half> ones(std::vector(3000, rocblas_half(1)));
  rocblas_half sum(2);
  EXPECT_DONE(rocblas_haxpy(handle, 1, &sum, ones, 1, ones + 1, 1));
  EXPECT_DONE(rocblas_hdot(handle, 3000, ones, 1, ones, 1, &sum));
  EXPECT_EQ(static_cast<float>(sum), 3008);
}

TEST(RocblasExtras, ExFunctionsKnowTheirTypes) {
  const RocblasHandle handle;
  constexpr auto z = rocblas_datatype_f64_c;
  constexpr auto d = rocblas_datatype_f64_r;
  constexpr auto none = rocblas_datatype_u8_r;
  const HipArray<Z> x{Z(3, 4)};
  const HipArray<Z> a{Z(0, 2)};
  Z sum;
  double norm = 0;
  EXPECT_DONE(rocblas_dotc_ex(handle, 1, x, z, 1, x, z, 1, &sum, z, z));
  EXPECT_DONE(rocblas_nrm2_ex(handle, 1, x, z, 1, &norm, d, d));
  EXPECT_EQ(sum, 25.0);
  EXPECT_EQ(norm, 5);
  EXPECT_DONE(rocblas_scal_ex(handle, 1, &norm, d, x, z, 1, z));
  EXPECT_DONE(rocblas_trsm_ex(handle, rocblas_side_left, lower, plain, rocblas_diagonal_non_unit, 1, 1, &sum, a, 1, x,
                              1, nullptr, 0, z));
  EXPECT_EQ(rocblas_axpy_ex(handle, 1, &norm, d, a, z, 1, x, z, 1, z), rocblas_status_not_implemented);
  EXPECT_EQ(rocblas_scal_ex(handle, 1, &norm, d, x, none, 1, d), rocblas_status_not_implemented);
  EXPECT_EQ(x.values(), Zs{Z(250, -187.5)});
  const auto gemm = [&](int m, int k) {
    return rocblas_gemm_ex(handle, plain, plain, m, 1, k, nullptr, nullptr, none, 1, nullptr, none, 1, nullptr, nullptr,
                           none, 1, nullptr, none, 1, none, rocblas_gemm_algo_standard, 0, 0);
  };
  EXPECT_EQ(gemm(0, 1), rocblas_status_success);
  EXPECT_EQ(gemm(0, -1), rocblas_status_invalid_size);
  EXPECT_EQ(gemm(1, 1), rocblas_status_not_implemented);
}

TEST(RocblasExtras, RocsolversBatchesStrideTheirPivots) {
  const RocblasHandle handle;
  const HipArray<double> a{1, 2, 3, 4, 4, 2, 2, 1};
  const HipArray<double> b{7, 10};
  const HipArray<double*> pointers{a, a + 4};
  const HipArray<int> pivots(std::vector(6, -1));
  const HipArray<int> info{-1, -1};
  EXPECT_DONE(rocsolver_dgetf2_batched(handle, 2, 2, pointers, 2, pivots, 3, info, 2));
  EXPECT_EQ(a.values(), (Doubles{2, 0.5, 4, 1, 4, 0.5, 2, 0}));
  EXPECT_EQ(pivots.values(), (std::vector{2, 2, -1, 1, 2, -1}));
  EXPECT_EQ(info.values(), (std::vector{0, 2}));
  EXPECT_DONE(rocsolver_dgetrs(handle, plain, 2, 1, a, 2, pivots, b, 2));
  EXPECT_EQ(b.values(), (Doubles{1, 2}));
  EXPECT_DONE(rocsolver_dgetri_strided_batched(handle, 2, a, 2, 4, pivots, 3, info, 2));
  EXPECT_EQ(a.values(), (Doubles{-2, 1, 1.5, -0.5, 4, 0.5, 2, 0}));
  EXPECT_DONE(rocsolver_dgetrf_npvt(handle, 2, 2, a, 2, info));
  EXPECT_EQ(a.values()[1], -0.5);
  EXPECT_EQ(rocsolver_dgetrf(handle, 2, 2, a, 2, nullptr, info), rocblas_status_invalid_pointer);
  EXPECT_EQ(rocsolver_dpotrf(handle, lower, 2, a, 1, info), rocblas_status_invalid_size);

  const HipArray<double> columns{3, 4, 0, 2};
  const HipArray<double> tau{9, 9, 9};
  EXPECT_DONE(rocsolver_dgeqrf_strided_batched(handle, 2, 1, columns, 2, 2, tau, 2, 2));
  EXPECT_DONE(rocsolver_dorgqr(handle, 2, 1, 1, columns + 2, 2, tau + 2));
  EXPECT_NEAR(columns.values()[0], -5, 20 * epsilon);
  EXPECT_NEAR(columns.values()[3], -1, 4 * epsilon);
  EXPECT_EQ(tau.values()[1], 9);
}

TEST(RocblasExtras, RocsolverFindsEigenpairs) {
  const RocblasHandle handle;
  constexpr int n = 12;
  constexpr int ld = 13;
  constexpr int stride = 14;
  const Zs a = whole_numbers(2 * ld * n, 5);
  const HipArray<Z> vectors(a);
  const HipArray<Z> spoilt(a);
  const HipArray<Z*> pointers{vectors, vectors + ld * n};
  const HipArray<double> values(Doubles(2 * stride, 99));
  const HipArray<double> alone(Doubles(n, 99));
  const HipArray<double> work(Doubles(2 * n));
  const HipArray<int> info{-1, -1};
  const rocblas_status status =
      rocsolver_zheev_batched(handle, rocblas_evect_original, lower, n, pointers, ld, values, stride, work, n, info, 2);
  if (status != rocblas_status_success && std::string(heddle_rocblas_last_error()).find("LAPACK") != std::string::npos)
    GTEST_SKIP() << heddle_rocblas_last_error();
  EXPECT_DONE(status);
  EXPECT_EQ(info.values(), (std::vector{0, 0}));
  EXPECT_DONE(rocsolver_zheevd(handle, rocblas_evect_none, lower, n, spoilt, ld, alone, work, info));
  const Zs v = vectors.values();
  const Doubles w = values.values();
  const double bound = 4 * n * epsilon * 13 * n;  // 13 n bounds the norm.
  for (int item = 0; item < 2; ++item) {
    const auto at = [&](const Zs& x, int i, int j) { return x[(item * n + j) * ld + i]; };
    for (int e = 0; e < n; ++e) {
      double length = 0;
      for (int i = 0; i < n; ++i) {
        Z rest = (at(a, i, i).real() - w[item * stride + e]) * at(v, i, e);
        for (int j = 0; j < n; ++j) rest += i == j ? 0 : (i > j ? at(a, i, j) : std::conj(at(a, j, i))) * at(v, j, e);
        EXPECT_LE(std::abs(rest), bound);
        length += std::norm(at(v, i, e));
      }
      EXPECT_NEAR(length, 1, 4 * n * epsilon);
      EXPECT_EQ(at(v, n, e), at(a, n, e));
      EXPECT_NEAR(alone.values()[e], w[e], bound);
    }
    EXPECT_TRUE(std::is_sorted(&w[item * stride], &w[item * stride + n]));
    EXPECT_EQ(w[item * stride + n], 99);
  }
  EXPECT_EQ(rocsolver_zheev(handle, rocblas_evect_tridiagonal, lower, n, spoilt, ld, alone, work, info),
            rocblas_status_invalid_value);
}

TEST(RocblasExtras, HipblasCallsRocblas) {
  hipblasHandle_t handle = nullptr;
  EXPECT_DONE(hipblasCreate(&handle));
  const HipArray<hipblasDoubleComplex> x{{1, 2}};
  const HipArray<hipblasDoubleComplex> c{{1, 0}};
  const hipblasDoubleComplex i(0, 1);
  EXPECT_DONE(hipblasGemmEx_v2(handle, HIPBLAS_OP_C, HIPBLAS_OP_N, 1, 1, 1, &i, x, HIP_C_64F, 1, x, HIP_C_64F, 1, &i, c,
                               HIP_C_64F, 1, HIPBLAS_COMPUTE_64F, HIPBLAS_GEMM_DEFAULT));
  EXPECT_TRUE(c.values()[0] == hipblasDoubleComplex(0, 6));

  const HipArray<double> a{1, 2, 3, 4};
  const HipArray<double> inverse(Doubles(4, NAN));
  const HipArray<double*> from{a};
  const HipArray<double*> to{inverse};
  const HipArray<int> pivots{0, 0};
  const HipArray<int> info{-1};
  int position = 0;
  EXPECT_DONE(hipblasIdamax(handle, 4, a, 1, &position));
  EXPECT_EQ(position, 4);
  for (int* wanted : std::initializer_list<int*>{pivots, nullptr}) {
    a.set({1, 2, 3, 4});
    EXPECT_DONE(hipblasDgetrfBatched(handle, 2, from, 2, wanted, info, 1));
    EXPECT_EQ(a.values()[0], wanted != nullptr ? 2 : 1);
    EXPECT_DONE(hipblasDgetriBatched(handle, 2, from, 2, wanted, to, 2, info, 1));
    EXPECT_EQ(inverse.values(), (Doubles{-2, 1, 1.5, -0.5}));
  }
  EXPECT_EQ(hipblasDgetrs(handle, HIPBLAS_OP_N, -1, 1, a, 2, pivots, inverse, 2, &position),
            HIPBLAS_STATUS_INVALID_VALUE);
  EXPECT_LT(position, 0);
  EXPECT_DONE(hipblasDestroy(handle));
  EXPECT_STREQ(hipblasStatusToString(hipblasDestroy(handle)), "HIPBLAS_STATUS_NOT_INITIALIZED");
}

}  // namespace
}  // namespace heddle::test
