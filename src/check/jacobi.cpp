#include "check/jacobi.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

#include "kernels/solver_steps.hpp"

namespace heddle::detail::check {
namespace {

using Number = Complex<double>;
using Column = std::vector<Number>;
using Columns = std::vector<Column>;

constexpr double epsilon = std::numeric_limits<double>::epsilon();

Number dot(const Column& x, const Column& y) {
  Number sum{};
  for (std::size_t i = 0; i < x.size(); ++i) sum = multiply_add(conjugate_if(true, x[i]), y[i], sum);
  return sum;
}

double norm(const Column& x) { return std::sqrt(dot(x, x).re); }

Columns identity(Index order) {
  Columns x(order, Column(order));
  for (Index j = 0; j < order; ++j) x[j][j] = {1, 0};
  return x;
}

Columns read(const Operand& a) {
  Columns x(a.cols, Column(a.rows));
  with_blas_type(a.type, [&]<class T>(T) {
    for (Index j = 0; j < a.cols; ++j) {
      for (Index i = 0; i < a.rows; ++i) {
        const bool is_stored = a.band.holds(i, j);
        const T value = is_stored ? a.at<T>(i, j) : conjugate_if(true, a.at<T>(j, i));
        x[j][i] = {part_of(value, 0), complex_number<T> && (i != j || !a.mirrored()) ? part_of(value, 1) : 0};
      }
    }
  });
  return x;
}

void write(const Operand& a, Index j, const Column& x) {
  with_blas_type(a.type, [&]<class T>(T) {
    for (Index i = 0; i < a.rows; ++i) {
      T& element = a.at<T>(i, j) = from_real<T>(static_cast<RealOf<T>>(x[i].re));
      if constexpr (complex_number<T>) element.im = static_cast<RealOf<T>>(x[i].im);
    }
  });
}

void rotate(Column& x, Column& y, double cosine, Number sine) {
  for (std::size_t i = 0; i < x.size(); ++i) {
    const Number old = x[i];
    x[i] = times({cosine, 0}, old) - multiply(conjugate_if(true, sine), y[i]);
    y[i] = times({cosine, 0}, y[i]) + multiply(sine, old);
  }
}

// Rotates the columns of A until they are orthogonal or negligible, and returns the product of the rotations.
Columns orthogonalise(Columns& a, double negligible) {
  constexpr int most_sweeps = 40;
  Columns v = identity(std::ssize(a));
  bool has_rotated = true;
  for (int sweep = 0; sweep < most_sweeps && std::exchange(has_rotated, false); ++sweep) {
    for (std::size_t q = 1; q < a.size(); ++q) {
      for (std::size_t p = 0; p < q; ++p) {
        const double first = norm(a[p]);
        const double second = norm(a[q]);
        const Number inner = dot(a[p], a[q]);
        const double size = std::hypot(inner.re, inner.im);
        if (std::min(first, second) <= negligible || size <= 2 * epsilon * first * second) continue;
        const double ratio = (second - first) * (second + first) / (2 * size);
        const double tangent = std::copysign(1.0, ratio) / (std::abs(ratio) + std::hypot(1.0, ratio));
        const double cosine = 1 / std::hypot(1.0, tangent);
        const Number sine = times({cosine * tangent / size, 0}, inner);
        rotate(a[p], a[q], cosine, sine);
        rotate(v[p], v[q], cosine, sine);
        has_rotated = true;
      }
    }
  }
  return v;
}

// Appends the part of x that is orthogonal to the basis, unless that is no longer than `least`.
bool extend(Columns& basis, Column x, double least) {
  for (int pass = 0; pass < 2; ++pass) {
    for (const Column& known : basis) {
      const Number along = -dot(known, x);
      for (std::size_t i = 0; i < x.size(); ++i) x[i] = multiply_add(along, known[i], x[i]);
    }
  }
  const double length = norm(x);
  if (length <= least) return false;
  for (Number& element : x) element = times({1 / length, 0}, element);
  basis.push_back(std::move(x));
  return true;
}

double rayleigh_quotient(const Columns& a, const Column& x) {
  double sum = 0;
  for (std::size_t j = 0; j < a.size(); ++j) sum += multiply(dot(x, a[j]), x[j]).re;
  return sum;
}

}  // namespace

void decompose(const Decomposition& step) {
  const bool is_eigen = step.method == Decomposition::eigen;
  const Columns given = read(step.a);
  Columns a = given;
  double size = 0;
  for (const Column& column : a) size = std::hypot(size, norm(column));
  // A definite matrix's singular vectors are its eigenvectors.
  const double shift = is_eigen ? 1.25 * size : 0;
  for (std::size_t j = 0; j < a.size(); ++j) a[j][j].re += shift;
  const double negligible = epsilon * size / 4;
  const Columns v = orthogonalise(a, negligible);

  std::vector<double> found(a.size());
  for (std::size_t j = 0; j < a.size(); ++j) found[j] = is_eigen ? rayleigh_quotient(given, v[j]) : norm(a[j]);
  std::vector<std::size_t> order(a.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t j) { return is_eigen ? found[j] : -found[j]; });
  Column values;
  Columns u;
  for (const std::size_t j : order) {
    write(is_eigen ? step.a.plain() : step.v, std::ssize(values), v[j]);
    if (!is_eigen && u.size() == values.size()) extend(u, a[j], negligible);
    values.push_back({found[j], 0});
  }
  write(step.values, 0, values);
  if (is_eigen) return;
  // Some axis has at least this much outside any basis that is not complete.
  const double least = 0.5 / std::sqrt(static_cast<double>(step.u.rows));
  for (const Column& axis : identity(step.u.rows)) {
    if (std::ssize(u) < step.u.cols) extend(u, axis, least);
  }
  for (Index j = 0; j < std::ssize(u); ++j) write(step.u, j, u[j]);
}

}  // namespace heddle::detail::check
