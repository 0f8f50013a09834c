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

Real square(Exact z) { return z.real() * z.real() + z.imag() * z.imag(); }
Real modulus(Exact z) { return z.imag() == 0 ? std::fabs(z.real()) : std::sqrt(square(z)); }

}  // namespace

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
  const ConstMatrix v = triangular(Triangle::lower, vectors, Diagonal::unit);
  Probe y = *this;
  std::vector<Exact> column(length());
  for (Index step = 0; step < tau.size; ++step) {
    const Index j = as_adjoint ? step : tau.size - 1 - step;
    Exact dot = 0;
    for (Index i = j; i < length(); ++i) dot += product(std::conj(column[i] = element_of(v, i, j)), y.values[i]);
    const Exact factor = element_of(tau, j);
    dot = product(dot, as_adjoint ? std::conj(factor) : factor);
    for (Index i = j; i < length(); ++i) y.values[i] -= product(dot, column[i]);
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
      for (Index i = top; i < std::min(top + band, a.rows) && (x.sizes[j] != 0 || x.values[j] != Exact{}); ++i) {
        const Exact term = element_of(a, i, j);
        y.values[i] += product(term, x.values[j]);
        y.sizes[i] += modulus(term) * x.sizes[j];
      }
    }
  }
  return y;
}

}  // namespace heddle::oracle
