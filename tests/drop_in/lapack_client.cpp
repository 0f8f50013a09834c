// A program that knows only LAPACK. Its argument names what it does, and it prints "right" if its results are.

#include <algorithm>
#include <array>
#include <cfenv>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <map>
#include <numeric>
#include <source_location>
#include <string>
#include <vector>

using Int = const int&;
using Letter = const char*;
using Complex = std::complex<double>;

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void dcopy_(Int, const double*, Int, double*, Int);
void dgesv_(Int, Int, double*, Int, int*, double*, Int, int*);
void dgetrs_(Letter, Int, Int, const double*, Int, const int*, double*, Int, int*);
void dgeqrf_(Int, Int, double*, Int, double*, double*, Int, int*);
void dgelsd_(Int, Int, Int, double*, Int, double*, Int, double*, const double&, int*, double*, Int, int*, int*);
void sgeqrf_(Int, Int, float*, Int, float*, float*, Int, int*);
#ifdef ONLY_HEDDLE
void scipy_dgesv_64_(const std::int64_t&, const std::int64_t&, double*, const std::int64_t&, std::int64_t*, double*,
                     const std::int64_t&, std::int64_t*);
#else
void dgecon_(Letter, Int, const double*, Int, const double&, double*, double*, int*, int*);
void dpocon_(Letter, Int, const double*, Int, const double&, double*, double*, int*, int*);
void zgecon_(Letter, Int, const Complex*, Int, const double&, double*, Complex*, double*, int*);
void dsyevd_(Letter, Letter, Int, double*, Int, double*, double*, Int, int*, Int, int*);
void dgesdd_(Letter, Int, Int, double*, Int, double*, double*, Int, double*, Int, double*, Int, int*, int*);
int LAPACKE_dsygvd(int, int, char, char, int, double*, int, double*, int, double*);
int LAPACKE_dormqr(int, char, char, int, int, int, const double*, int, const double*, double*, int);
int LAPACKE_dgesvd(int, char, char, int, int, double*, int, double*, double*, int, double*, int, double*);
int LAPACKE_dgelsd(int, int, int, int, double*, int, double*, int, double*, double, int*);
int LAPACKE_dgelss(int, int, int, int, double*, int, double*, int, double*, double, int*);
int LAPACKE_dgelsy(int, int, int, int, double*, int, double*, int, int*, double, int*);
int LAPACKE_dsyevd(int, char, char, int, double*, int, double*);
int LAPACKE_zheevd(int, char, char, int, Complex*, int, double*);
#endif
}
// NOLINTEND(readability-identifier-naming)

namespace {

using Numbers = std::vector<double>;
int faults = 0;

void expect(bool holds, std::source_location where = std::source_location::current()) {
  if (!holds) std::printf("wrong at line %u\n", (++faults, where.line()));
}

bool near(const Numbers& x, const Numbers& y, double scale = 1) {
  return std::ranges::equal(x, y, [&](double a, double b) { return std::abs(a / scale - b) < 1e-12; });
}

void workspace() {
  int info = -7;
  Numbers work(64, NAN);
  dgeqrf_(0, 0, nullptr, 1, nullptr, work.data(), -1, &info);
  expect(info == 0 && work[0] <= 1);
  // FP32 cannot hold this length.
  constexpr int wide = (1 << 24) + 1;
  float length = 0;
  sgeqrf_(1, wide, nullptr, 1, nullptr, &length, -1, &info);
  expect(info == 0 && static_cast<double>(length) >= wide);

  Numbers a{3, 4};
  double tau = 0;
  std::ranges::fill(work, NAN);
  dgeqrf_(2, 1, a.data(), 2, &tau, work.data(), 64, &info);
  expect(info == 0 && near({a[0], a[1], tau}, {-5, 0.5, 1.6}) && work[0] >= 1);
}

void overflow() {
  const double pivot = 1e-300;
  const int row = 1;
  double b = 1e300;
  int info = -7;
  std::feclearexcept(FE_ALL_EXCEPT);
  dgetrs_("N", 1, 1, &pivot, 1, &row, &b, 1, &info);
  expect(info == 0 && b == INFINITY && std::fetestexcept(FE_OVERFLOW) != 0);
}

// As NumPy does it: into Fortran's order a row at a time, and back.
void transposition() {
  constexpr int rows = 12;
  constexpr int cols = 2500;
  constexpr int ld = 1024;
  Numbers a(std::size_t{ld} * cols, -1);
  Numbers b(std::size_t{rows} * cols);
  for (std::size_t at = 0; at < b.size(); ++at) b[at] = static_cast<double>(at);
  for (int i = 0; i < rows; ++i) dcopy_(cols, &b[i * cols], 1, &a[i], ld);
  for (int at = 0; at < ld * cols; ++at) expect(a[at] == (at % ld < rows ? at % ld * cols + at / ld : -1));
  Numbers again(b.size());
  for (int i = 0; i < rows; ++i) dcopy_(cols, &a[i], ld, &again[i * cols], 1);
  expect(again == b);
}

// The residual of [1, 2, 6] about its mean has a square of 14.
void residual() {
  Numbers a(3, 1);
  Numbers b{1, 2, 6};
  Numbers work(1);
  std::array<int, 100> integers{};
  double value = 0;
  int rank = 0;
  int info = -7;
  for (const bool is_query : {true, false}) {
    if (!is_query) work.resize(static_cast<std::size_t>(work[0]));
    const int length = is_query ? -1 : static_cast<int>(work.size());
    dgelsd_(3, 1, 1, a.data(), 3, b.data(), 3, &value, -1, &rank, work.data(), length, integers.data(), &info);
  }
  expect(info == 0 && rank == 1 && near({b[0], b[1] * b[1] + b[2] * b[2], value * value}, {3, 14, 3}));
  // LAPACK destroys A, and callers can tell.
  expect(a[0] != 1);
}

#ifdef ONLY_HEDDLE
void bad_arguments() {
  Numbers a{1, 2, 3, 2};
  Numbers b{4, 4};
  std::array<int, 2> pivots{};
  int info = 0;
  dgesv_(2, 1, a.data(), 2, pivots.data(), b.data(), 1, &info);
  expect(info == -7);
  dgeqrf_(2, 2, a.data(), 2, b.data(), b.data(), 1, &info);
  expect(info == -7 && a == Numbers{1, 2, 3, 2} && b == Numbers{4, 4});
}

void wide_integers() {
  Numbers a{1, 2, 3, 2};
  Numbers b{4, 4};
  std::vector<std::int64_t> pivots{-1, -1};
  std::int64_t info = -1;
  scipy_dgesv_64_(2, 1, a.data(), 2, pivots.data(), b.data(), 2, &info);
  expect(info == 0 && b == Numbers{1, 1} && pivots == std::vector<std::int64_t>{2, 2});
}
#else
constexpr int by_rows = 101;
constexpr int by_columns = 102;

void lapacke() {
  const Numbers reflector{-5, 0.5};
  const double tau = 1.6;
  Numbers c{3, 4, 5, 0, 0, 5};
  expect(LAPACKE_dormqr(by_rows, 'R', 'N', 3, 2, 1, reflector.data(), 1, &tau, c.data(), 2) == 0);
  expect(near(c, {-5, 0, -3, -4, -4, 3}));
  Numbers a{3, 0, 0, -4, 0, 0};
  Numbers values(2);
  expect(LAPACKE_dgesvd(by_rows, 'N', 'N', 3, 2, a.data(), 2, values.data(), nullptr, 1, nullptr, 2, c.data()) == 0);
  expect(near(values, {4, 3}));
}

// gelsy and gelss stay in the program's LAPACK, but call heddle's QR. sygvd calls its syevd.
void drivers() {
  for (const int routine : {0, 1, 2}) {
    Numbers a(6, 1);
    Numbers b{1, 2, 3};
    Numbers values(2);
    std::array<int, 2> pivots{};
    int rank = 0;
    if (routine == 0)
      expect(LAPACKE_dgelsd(by_columns, 3, 2, 1, a.data(), 3, b.data(), 3, values.data(), 1e-10, &rank) == 0);
    if (routine == 1)
      expect(LAPACKE_dgelsy(by_columns, 3, 2, 1, a.data(), 3, b.data(), 3, pivots.data(), 1e-10, &rank) == 0);
    if (routine == 2)
      expect(LAPACKE_dgelss(by_columns, 3, 2, 1, a.data(), 3, b.data(), 3, values.data(), 1e-10, &rank) == 0);
    expect(rank == 1 && near({b[0], b[1]}, {1, 1}));
  }

  constexpr int n = 200;
  Numbers vectors(std::size_t{n} * n, 1);
  Numbers values(n);
  Numbers expected(n);
  expected.back() = 1;
  expect(LAPACKE_dsyevd(by_columns, 'V', 'L', n, vectors.data(), n, values.data()) == 0 && near(values, expected, n));
  for (int j = 0; j < n; ++j) {
    double dot = 0;
    for (int i = 0; i < n; ++i) dot += vectors[i + j * n] * vectors[i + (n - 1) * n];
    expect(near({dot}, {expected[j]}));
  }

  for (const double t : {0x1p-600, 0x1p600}) {
    std::vector<Complex> a{2 * t, 0, {0, t}, 0, 5 * t, 0, {0, -t}, 0, 2 * t};
    values.resize(3);
    expect(LAPACKE_zheevd(by_columns, 'V', 'L', 3, a.data(), 3, values.data()) == 0 && near(values, {1, 3, 5}, t));
  }

  Numbers a{8, 4, 4, 8};
  Numbers b{4, 0, 0, 4};
  values.resize(2);
  expect(LAPACKE_dsygvd(by_columns, 1, 'V', 'U', 2, a.data(), 2, b.data(), 2, values.data()) == 0 &&
         near(values, {1, 3}));
}

// The largest element of (T1 T2)^-1 times a vector of ones, for a lower T1 and an upper T2.
template <class Lower, class Upper>
double largest_solved(int n, Lower lower, Upper upper) {
  std::vector<long double> x(n, 1);
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < i; ++j) x[i] -= lower(i, j) * x[j];
    x[i] /= lower(i, i);
  }
  for (int i = n - 1; i >= 0; --i) {
    for (int j = i + 1; j < n; ++j) x[i] -= upper(i, j) * x[j];
    x[i] /= upper(i, i);
  }
  return static_cast<double>(std::ranges::max(x));
}

// Only the factors' diagonals are positive, so no element of the inverse is negative, and the estimate is exact.
void condition() {
  constexpr int n = 2077;
  constexpr int ld = n + 2;
  const auto element = [](int i, int j) { return i == j ? 1.0 + i % 7 : -(1 + (3 * i + j * j) % 11) / (5.0 * n); };
  const auto transposed = [&](int i, int j) { return element(j, i); };
  const auto with_unit = [](auto f) { return [f](int i, int j) { return i == j ? 1 : f(i, j); }; };
  Numbers a(std::size_t{ld} * n);
  const auto gives = [&](auto routine, Letter option, double inverse_norm) {
    for (int at = 0; at < ld * n; ++at) {
      const int i = at % ld;
      const int j = at / ld;
      a[at] = i >= n || (*option == 'L' && i < j) || (*option == 'u' && i > j) ? NAN : element(i, j);
    }
    if (std::isinf(inverse_norm)) a[(ld + 1) * 1500] = 0;
    Numbers work(4 * n, NAN);
    std::vector<int> integers(n);
    double reciprocal = NAN;
    int info = -7;
    routine(option, n, a.data(), ld, 3, &reciprocal, work.data(), integers.data(), &info);
    const auto is_close = [&](double x, double y) { return std::abs(x - y) <= 4 * n * 0x1p-53 * y; };
    // The workspace keeps the inverse's largest column.
    const double column = std::accumulate(&work[n], &work[2 * n], 0.0);
    return info == 0 && is_close(reciprocal, 1 / (3 * inverse_norm)) &&
           (std::isinf(inverse_norm) || is_close(column, inverse_norm));
  };
  expect(gives(dgecon_, "I", largest_solved(n, with_unit(element), element)));
  expect(gives(dgecon_, "1", largest_solved(n, transposed, with_unit(transposed))));
  expect(gives(dpocon_, "L", largest_solved(n, element, transposed)));
  expect(gives(dpocon_, "u", largest_solved(n, transposed, element)));
  expect(gives(dgecon_, "O", INFINITY));
}

// LAPACK's own latdf, and so tgsyl, tgsen and tgsna, take an approximate null vector from gecon's workspace.
void null_vector() {
  const auto vector_for = [](Letter norm, const std::vector<Complex>& u, int n) {
    std::vector<Complex> work(2 * n, NAN);
    Numbers reals(2 * n);
    double reciprocal = NAN;
    int info = -7;
    zgecon_(norm, n, u.data(), n, 1, &reciprocal, work.data(), reals.data(), &info);
    expect(info == 0);
    return std::vector(work.begin() + n, work.end());
  };
  const Complex i(0, 1);
  expect(vector_for("I", {4.0 * i}, 1) == std::vector{0.25 * i});
  expect(vector_for("I", {1, 0, 4.0 * i, 1}, 2) == std::vector<Complex>{1, 4.0 * i});
  expect(vector_for("1", {1, 0, 4.0 * i, 1}, 2) == std::vector<Complex>{-4.0 * i, 1});
  // The search misses the inverse's largest column, and the alternating vector (1, -1.5, 2) does better.
  expect(vector_for("1", {0.5, 0, 0, 1, 0.5, 0, -1, 0, 1}, 3) == std::vector<Complex>{12, -3, 2});
}

void not_finite() {
  Numbers work(300);
  std::array<int, 30> integers{};
  Numbers values(3);
  Numbers u(9);
  Numbers vt(9);
  int info = 0;
  const Numbers with_nan{1, 2, 3, 2, NAN, 5, 3, 5, 6};
  Numbers a = with_nan;
  dsyevd_("V", "L", 3, a.data(), 3, values.data(), work.data(), 300, integers.data(), 30, &info);
  expect(info != 0);
  for (Numbers given : {with_nan, {INFINITY, 2, 3, 2, 4, 5, 3, 5, 6}}) {
    const bool has_nan = std::isnan(given[4]);
    dgesdd_("A", 3, 3, given.data(), 3, values.data(), u.data(), 3, vt.data(), 3, work.data(), 300, integers.data(),
            &info);
    expect(info != 0 || (!has_nan && std::isnan(values[0]) && std::isnan(u[8]) && std::isnan(vt[8])));
  }
}
#endif

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, std::function<void()>> jobs{
      {"workspace", workspace}, {"residual", residual},  {"overflow", overflow}, {"transposition", transposition},
#ifdef ONLY_HEDDLE
      {"bad", bad_arguments},   {"wide", wide_integers},
#else
      {"lapacke", lapacke},         {"drivers", drivers},
      {"not-finite", not_finite},   {"condition", condition},
      {"null-vector", null_vector},
#endif
  };
  for (int at = 1; at < argc; ++at) jobs.at(argv[at])();
  if (faults == 0) std::puts("right");
  return faults > 0 ? 1 : 0;
}
