// With MARK, a BLAS that gives that mark. The second has 64-bit integers under the plain names, and Intel's way of
// returning a complex number. Without, a module that calls whichever BLAS it is linked to.

#include <array>
#include <cstddef>
#include <cstdint>

#define VISIBLE extern "C" [[gnu::visibility("default")]]
using Wide = std::int64_t;
using Pair = std::array<double, 2>;

// NOLINTBEGIN(readability-identifier-naming)
VISIBLE double cblas_dasum(int n, const double* x, int inc);
VISIBLE double ddot_(const Wide* n, const double* x, const Wide* incx, const double* y, const Wide* incy);
VISIBLE void zdotu_(Pair* result, const Wide* n, const Pair* x, const Wide* incx, const Pair* y, const Wide* incy);
VISIBLE void xerbla_(const char* routine, const int* position, std::size_t length);
VISIBLE double cblas_dnrm2(int n, const double* x, int inc);
VISIBLE void cblas_dgemm(int order, int transa, int transb, int m, int n, int k, double alpha, const double* a, int lda,
                         const double* b, int ldb, double beta, double* c, int ldc);
VISIBLE double complain();

#ifdef MARK
VISIBLE int cublasSgemm_v2() { return MARK; }
double cblas_dasum(int /*n*/, const double* /*x*/, int /*inc*/) { return MARK; }
double cblas_dnrm2(int /*n*/, const double* /*x*/, int /*inc*/) { return MARK; }
void cblas_dgemm(int /*order*/, int /*transa*/, int /*transb*/, int /*m*/, int /*n*/, int /*k*/, double alpha,
                 const double* /*a*/, int /*lda*/, const double* /*b*/, int /*ldb*/, double /*beta*/, double* c,
                 int ldc) {
  *c = 100 * alpha + 10 * ldc + MARK;
}
void xerbla_(const char* /*routine*/, const int* /*position*/, std::size_t /*length*/) {}
double complain() {
  const int position = 5;
  xerbla_("DGEMM ", &position, 6);
  return 0;
}
#if MARK == 2
double ddot_(const Wide* n, const double* /*x*/, const Wide* /*incx*/, const double* /*y*/, const Wide* /*incy*/) {
  return *n > 0 ? -1 : 0;
}
void zdotu_(Pair* result, const Wide* n, const Pair* /*x*/, const Wide* /*incx*/, const Pair* /*y*/,
            const Wide* /*incy*/) {
  *result = {0, static_cast<double>(*n)};
}
#endif
#else
namespace {
constexpr Pair values{3, 4};
int reported = 0;
}  // namespace

VISIBLE double plain_call() { return cblas_dasum(1, values.data(), 1) + 10; }
// The compiler makes this a jump, so the return address lies in the module's caller.
VISIBLE double tail_call() { return cblas_dasum(1, values.data(), 1); }

// The pointer lies in memory that the linker makes read-only.
VISIBLE double pointer_call() {
  auto* volatile norm = &cblas_dnrm2;
  return norm(1, values.data(), 1);
}

// Its last arguments go on the stack.
VISIBLE double long_call() {
  double c = 0;
  cblas_dgemm(102, 111, 111, 1, 1, 1, 3, values.data(), 1, values.data(), 1, 0, &c, 2);
  return c;
}

void xerbla_(const char* /*routine*/, const int* position, std::size_t /*length*/) { reported = *position; }
VISIBLE double bad_call() { return complain() + reported; }

#if LINKED_TO == 2
// Read as 32 bits, the length would be 2.
VISIBLE double wide_call() {
  const Wide negative = 2 - (Wide{1} << 32U);
  const Wide two = 2;
  const Wide one = 1;
  return ddot_(&negative, values.data(), &one, values.data(), &one) +
         ddot_(&two, values.data(), &one, values.data(), &one);
}

VISIBLE double hidden_call() {
  const Wide one = 1;
  Pair result{7, 7};
  zdotu_(&result, &one, &values, &one, &values, &one);
  return result[1];
}
#endif
#endif
// NOLINTEND(readability-identifier-naming)
