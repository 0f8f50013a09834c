#include "oracle/probe.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace heddle::oracle {
namespace {

constexpr Index worth_threads = 1 << 16;

// std::complex's own would check for NaNs.
Exact product(Exact a, Exact b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

Exact product(Real a, Exact b) { return {a * b.real(), a * b.imag()}; }

Real conjugate(Real x) { return x; }
Exact conjugate(Exact z) { return std::conj(z); }
Real modulus(Real x) { return std::fabs(x); }
Real square(Real x) { return x * x; }
Real square(Exact z) { return z.real() * z.real() + z.imag() * z.imag(); }
Real modulus(Exact z) { return z.imag() == 0 ? std::fabs(z.real()) : std::sqrt(square(z)); }

// Calls f(i, element) for some rows of column j, but perhaps not for a triangle's zeros. Away from the diagonal it
// reads memory directly, and a real element is a Real.
template <class F>
void for_rows(const ConstMatrix& a, Index j, Index first, Index end, F f) {
  const Structure structure = a.form.structure;
  const bool is_general = structure == Structure::general;
  if (size_of(a.type) < 4 || is_integer(a.type) || (!is_general && first <= j && j < end)) {
    for (Index i = first; i < end; ++i) f(i, element_of(a, i, j));
    return;
  }
  const bool is_stored = is_general || ((first < j) != a.is_transposed) == (a.form.triangle == Triangle::upper);
  if (!is_stored && structure == Structure::triangular) return;
  const auto [down, across] = is_stored != a.is_transposed ? std::pair(Index{1}, a.ld) : std::pair(a.ld, Index{1});
  const Real sign = a.is_conjugated != (structure == Structure::hermitian && !is_stored) ? -1 : 1;
  const auto read_as = [&]<class Part>(const Part* parts) {
    for (Index i = first, at = first * down + j * across; i < end; ++i, at += down)
      is_complex(a.type) ? f(i, Exact(parts[2 * at], sign * parts[2 * at + 1])) : f(i, Real{parts[at]});
  };
  const bool is_single = a.type == Type::f32 || a.type == Type::c32;
  is_single ? read_as(static_cast<const f32*>(a.data)) : read_as(static_cast<const f64*>(a.data));
}

}  // namespace

Real squares_below_diagonal(const ConstMatrix& a, Index j) {
  Real squares = 0;
  for_rows(a, j, j + 1, a.rows, [&](Index /*i*/, auto term) { squares += square(term); });
  return squares;
}

Exact element_of(const ConstMatrix& a, Index i, Index j) {
  if (a.is_transposed) std::swap(i, j);
  const Structure structure = a.form.structure;
  const bool is_stored = structure == Structure::general || i == j || (i < j) == (a.form.triangle == Triangle::upper);
  if (structure == Structure::triangular && !is_stored) return 0;
  if (structure == Structure::triangular && i == j && a.form.diagonal == Diagonal::unit) return 1;
  const Exact x = read(a.data, a.type, is_stored ? i + j * a.ld : j + i * a.ld);
  if (structure == Structure::hermitian && i == j) return x.real();
  return a.is_conjugated != (structure == Structure::hermitian && !is_stored) ? std::conj(x) : x;
}

Exact element_of(const ConstVector& x, Index i) {
  return read(x.data, x.type, (x.inc < 0 ? i + 1 - x.size : i) * x.inc);
}

Real frobenius_norm(const ConstMatrix& a) {
  std::vector<Real> squares(a.cols);
#pragma omp parallel for if (a.rows * a.cols > worth_threads)
  for (Index j = 0; j < a.cols; ++j) {
    for (Index i = 0; i < a.rows; ++i) squares[j] += square(element_of(a, i, j));
  }
  return std::sqrt(std::accumulate(squares.begin(), squares.end(), Real{0}));
}

std::vector<Probe> Probe::some(Index length) {
  if (length == 0) return {};
  std::vector<Probe> all(3, Probe(length));
  for (Index i = 0; i < length; ++i) {
    const std::uint64_t bits = mix(i);
    all[0].sizes[i] = 1 + static_cast<Real>(bits >> 56U) / 256;
    all[0].values[i] = bits % 2 == 0 ? all[0].sizes[i] : -all[0].sizes[i];
  }
  all[1].values.back() = all[1].sizes.back() = 1;
  all[2].values[length / 3] = all[2].sizes[length / 3] = 1;
  return all;
}

Real Probe::norm() const {
  Real squares = 0;
  for (const Exact z : values) squares += square(z);
  return std::sqrt(squares);
}

Real Probe::norm_of_sizes() const {
  Real squares = 0;
  for (const Real size : sizes) squares += size * size;
  return std::sqrt(squares);
}

Probe Probe::resized(Index length) const {
  Probe y = *this;
  y.values.resize(length);
  y.sizes.resize(length);
  return y;
}

Probe Probe::exchanged(std::span<const Index> pivots, bool backwards) const {
  Probe y = *this;
  for (std::size_t step = 0; step < pivots.size(); ++step) {
    const std::size_t i = backwards ? pivots.size() - 1 - step : step;
    std::swap(y.values.at(i), y.values.at(pivots[i] - 1));
    std::swap(y.sizes.at(i), y.sizes.at(pivots[i] - 1));
  }
  return y;
}

Probe Probe::reflected(const ConstMatrix& vectors, const ConstVector& tau, bool as_adjoint) const {
  constexpr Index band = 512;
  const Index bands = (length() + band - 1) / band;
  Probe y = *this;
  std::vector<Exact> dots(bands);
  // Each reflector has its own row, and then a share of each band of rows.
#pragma omp parallel if (bands > 8)
  for (Index step = 0; step < tau.size; ++step) {
    const Index j = as_adjoint ? step : tau.size - 1 - step;
    const auto for_band = [&](Index which, auto f) {
      if (j / band == which) f(j, Real{1});
      for_rows(vectors, j, std::max(which * band, j + 1), std::min((which + 1) * band, length()), f);
    };
#pragma omp for schedule(static, 1)
    for (Index which = 0; which < bands; ++which) {
      Exact dot = 0;
      for_band(which, [&](Index i, auto term) { dot += product(conjugate(term), y.values[i]); });
      dots[which] = dot;
    }
    const Exact factor = element_of(tau, j);
    const Exact multiple =
        product(std::accumulate(dots.begin(), dots.end(), Exact{}), as_adjoint ? std::conj(factor) : factor);
#pragma omp for schedule(static, 1)
    for (Index which = 0; which < bands; ++which)
      for_band(which, [&](Index i, auto term) { y.values[i] -= product(term, multiple); });
  }
  return y;
}

Probe Probe::conjugated() const {
  Probe y = *this;
  for (Exact& z : y.values) z = std::conj(z);
  return y;
}

Probe operator*(const ConstMatrix& a, const Probe& x) {
  constexpr Index band = 64;
  Probe y(a.rows);
#pragma omp parallel for schedule(dynamic) if (a.rows * a.cols > worth_threads)
  for (Index top = 0; top < a.rows; top += band) {
    for (Index j = 0; j < a.cols; ++j) {
      if (x.sizes[j] == 0 && x.values[j] == Exact{}) continue;
      for_rows(a, j, top, std::min(top + band, a.rows), [&](Index i, auto term) {
        y.values[i] += product(term, x.values[j]);
        y.sizes[i] += modulus(term) * x.sizes[j];
      });
    }
  }
  return y;
}

}  // namespace heddle::oracle
