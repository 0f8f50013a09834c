#include "cpu/inverse_norm.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <complex>
#include <utility>
#include <vector>

#include "cpu/copy_pool.hpp"
#include "cpu/kernels.hpp"
#include "kernels/solver_steps.hpp"

namespace heddle::detail::cpu {
namespace {

// Each piece of this many rows is too small for the kernels to share out again.
constexpr Index piece_rows = 128;

Operand rows_of(const Operand& x, Index first, Index count) { return x.block(first, 0, count, 1).plain(); }

// y -= A x.
void subtract_product(const Operand& a, const Operand& x, const Operand& y, int threads) {
  // Longer runs of a stored column read faster.
  const Index rows = a.is_transposed ? piece_rows / 4 : std::clamp<Index>(a.rows / 16, piece_rows, 4 * piece_rows);
  std::atomic<bool> lacked_memory{false};
  pool_for(ceil_div(a.rows, rows), threads, [&](Index piece, int /*thread*/) {
    const Index first = piece * rows;
    const Index count = std::min(rows, a.rows - first);
    try {
      run(Matvec{.alpha = constant(-1),
                 .a = a.block(first, 0, count, a.cols).plain(),
                 .x = x,
                 .beta = constant(1),
                 .y = rows_of(y, first, count)});
    } catch (const std::exception&) {
      lacked_memory = true;
    }
  });
  if (lacked_memory) throw std::bad_alloc();
}

// NOLINTNEXTLINE(misc-no-recursion)
void solve(const Operand& t, const Operand& x, int threads) {
  if (t.rows <= 2 * piece_rows) return run(VectorSolve{t, x});
  const bool is_lower = t.band.above == 0;
  const Index count = round_up(t.rows / 2, piece_rows);
  const Index rest = t.rows - count;
  const Index first = is_lower ? 0 : rest;
  const Index other = is_lower ? count : 0;
  solve(t.block(first, first, count, count), rows_of(x, first, count), threads);
  subtract_product(t.block(other, first, rest, count), rows_of(x, first, count), rows_of(x, other, rest), threads);
  solve(t.block(other, other, rest, rest), rows_of(x, other, rest), threads);
}

// T is a real type or a std::complex.
template <class T>
class Estimator {
  using Vector = std::vector<T>;
  using Real = decltype(std::abs(T{}));

 public:
  Estimator(const Operand& left, const Operand& right, int threads) : left_(left), right_(right), threads_(threads) {}

  double estimate(T* image) {
    const Index n = left_.rows;
    Vector x(n, T{1} / static_cast<Real>(n));
    double norm = apply(x);
    std::ranges::copy(x, image);
    if (n == 1) return norm;
    // The gradient at x points to a column of the inverse whose norm may be larger.
    constexpr int most_columns = 4;
    Index column = -1;
    for (int tried = 0; tried < most_columns; ++tried) {
      const Vector signs = signs_of(x);
      apply(x = signs, true);
      const Index steepest = std::ranges::max_element(x, {}, [](T z) { return std::abs(z); }) - x.begin();
      if (column >= 0 && (is_real ? std::real(x[column]) : std::abs(x[column])) == std::abs(x[steepest])) break;
      column = steepest;
      std::ranges::fill(x, T{});
      x[column] = 1;
      const double last = std::exchange(norm, apply(x));
      std::ranges::copy(x, image);
      if (norm <= last || (is_real && signs_of(x) == signs)) break;
    }
    // This vector catches the known matrices on which that search stops far too low.
    for (Index i = 0; i < n; ++i)
      x[i] = static_cast<Real>(i % 2 == 0 ? 1 : -1) * (1 + static_cast<Real>(i) / static_cast<Real>(n - 1));
    if (const double other = apply(x) / (1.5 * static_cast<double>(n)); other > norm) {
      norm = other;
      std::ranges::copy(x, image);
    }
    return is_finite_ ? norm : INFINITY;
  }

 private:
  static constexpr bool is_real = std::is_same_v<T, Real>;

  static Vector signs_of(Vector x) {
    for (T& z : x)
      z = std::abs(z) > std::numeric_limits<Real>::min() ? z / std::abs(z) : T{std::real(z) < 0 ? Real{-1} : Real{1}};
    return x;
  }

  // Multiplies x by the inverse or its adjoint, and returns the result's 1-norm.
  double apply(Vector& x, bool as_adjoint = false) {
    const Operand view{x.data(), left_.type, false, left_.rows, 1, 1};
    for (const Operand* t : {as_adjoint ? &right_ : &left_, as_adjoint ? &left_ : &right_})
      solve(as_adjoint ? t->transposed().conjugated_if(true) : *t, view, threads_);
    double norm = 0;
    for (const T z : x) norm += std::abs(z);
    is_finite_ = is_finite_ && std::isfinite(norm);
    return norm;
  }

  const Operand& left_;
  const Operand& right_;
  int threads_;
  bool is_finite_ = true;
};

}  // namespace

double inverse_norm(const Operand& left, const Operand& right, void* image, int threads) {
  double norm = 0;
  with_blas_type(left.type, [&]<class T>(T) {
    using Number = std::conditional_t<complex_number<T>, std::complex<RealOf<T>>, T>;
    norm = Estimator<Number>(left, right, threads).estimate(static_cast<Number*>(image));
  });
  return norm;
}

}  // namespace heddle::detail::cpu
