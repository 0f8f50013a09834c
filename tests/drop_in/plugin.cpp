// Built twice as a BLAS with the names of NumPy's, which gives its own MARK for any product; and twice as a plugin that
// is linked to one of those.

#include <array>
#include <cstdint>

using Wide = std::int64_t;
extern "C" [[gnu::visibility("default")]] void scipy_cblas_dgemm64_(  // NOLINT(readability-identifier-naming)
    int layout, int transa, int transb, Wide m, Wide n, Wide k, double alpha, const double* a, Wide lda,
    const double* b, Wide ldb, double beta, double* c, Wide ldc);

#ifdef MARK
void scipy_cblas_dgemm64_(int, int, int, Wide, Wide, Wide, double, const double*, Wide, const double*, Wide, double,
                          double* c, Wide ldc) {
  *c = ldc >> 32 == 1 ? MARK : -1;
}
#else
// The one row of C has a leading dimension that needs 64 bits.
extern "C" [[gnu::visibility("default")]] double multiply() {
  constexpr int row_major = 101;
  constexpr int plain = 111;
  const std::array<double, 2> a{3, 4};
  const std::array<double, 2> b{5, 6};
  double c = 0;
  scipy_cblas_dgemm64_(row_major, plain, plain, 1, 1, 2, 1, a.data(), 2, b.data(), 1, 0, &c, Wide{1} << 32);
  return c;
}
#endif
