// A host BLAS whose complex dot products return their results through a first argument, as MKL's do.

#include <complex>
#include <cstddef>
#include <cstdlib>

#define VISIBLE extern "C" [[gnu::visibility("default")]]
using Single = std::complex<float>;
using Double = std::complex<double>;

namespace {

template <class T>
T dot(std::ptrdiff_t n, const T* x, int incx, const T* y, int incy) {
  T sum;
  for (std::ptrdiff_t i = 0; i < n; ++i) sum += x[i * incx] * y[i * incy];
  return sum;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
// heddle opens only a library that has this.
VISIBLE void dgemm_() { std::abort(); }

VISIBLE void cdotu_(Single* result, const int* n, const Single* x, const int* incx, const Single* y, const int* incy) {
  *result = dot(*n, x, *incx, y, *incy);
}
VISIBLE void zdotu_(Double* result, const int* n, const Double* x, const int* incx, const Double* y, const int* incy) {
  *result = dot(*n, x, *incx, y, *incy);
}
// NOLINTEND(readability-identifier-naming)
