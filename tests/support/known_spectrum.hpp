#pragma once

#include <deque>
#include <random>

#include "oracle/array.hpp"
#include "plan/host/staged_decomposition.hpp"

namespace heddle::test {

/// A matrix that is built in extended precision from known values and two reflections, with room for its parts.
class KnownSpectrum {
 public:
  using Method = detail::Decomposition::Method;

  KnownSpectrum(Method method, Type type, Index m, Index n, std::uint64_t seed) : random_(seed), type_(type) {
    const bool is_eigen = method == Method::eigen;
    const Index count = std::min(m, n);
    const Vector left = unit_vector(m);
    const Vector right = is_eigen ? left : unit_vector(n);
    parts = {method, matrix(type, m, n), matrix(detail::real_type(type), count, 1), matrix(type, m, count)};
    if (!is_eigen) parts.vt = matrix(type, count, n);
    for (Index k = 0; k < count; ++k) {
      values.push_back(static_cast<double>(is_eigen ? 2 * k - count : count - k));
      set(parts.values, k, 0, values.back());
      for (Index i = 0; i < m; ++i) set(parts.u, i, k, reflection(left, i, k));
      for (Index j = 0; j < n && !is_eigen; ++j) set(parts.vt, k, j, reflection(right, k, j));
    }
    if (is_eigen) {
      (seed % 2 == 0 ? parts.a.band.above : parts.a.band.below) = 0;
      parts.a.structure = is_complex(type) ? Structure::hermitian : Structure::symmetric;
    }
    form_a(left, right);
  }

  /// It is full of NaN, and has padding.
  detail::Operand matrix(Type type, Index rows, Index cols) {
    oracle::Array& array = arrays_.emplace_back(type, (rows + 1) * cols);
    for (Index e = 0; e < array.size(); ++e) array.set(e, {NAN, NAN});
    return detail::dense(array.data(), type, rows, cols, rows + 1);
  }

  std::complex<long double> get(const detail::Operand& x, Index i, Index j) {
    return array_of(x).get(x.offset_of(i, j));
  }
  void set(const detail::Operand& x, Index i, Index j, std::complex<long double> value) {
    array_of(x).set(x.offset_of(i, j), std::complex<double>(value));
  }

  /// The right answer, rounded.
  detail::HostDecomposition parts;
  std::vector<double> values;

 private:
  using Number = std::complex<long double>;
  using Vector = std::vector<Number>;

  oracle::Array& array_of(const detail::Operand& x) {
    return *std::ranges::find_if(arrays_, [&](oracle::Array& array) { return array.data() == x.data; });
  }

  void form_a(const Vector& left, const Vector& right) {
    for (Index j = 0; j < parts.a.cols; ++j) {
      for (Index i = 0; i < parts.a.rows; ++i) {
        Number sum = 0;
        for (Index k = 0; k < std::ssize(values); ++k)
          sum += reflection(left, i, k) * Number(values[k]) * reflection(right, k, j);
        if (parts.a.band.holds(i, j)) set(parts.a, i, j, sum);
      }
    }
  }

  Vector unit_vector(Index length) {
    std::uniform_real_distribution<long double> draw(-1, 1);
    Vector x(length);
    long double squares = 0;
    for (Number& element : x) squares += std::norm(element = {draw(random_), is_complex(type_) ? draw(random_) : 0});
    for (Number& element : x) element /= std::sqrt(squares);
    return x;
  }

  static Number reflection(const Vector& x, Index i, Index j) {
    return (i == j ? 1.0L : 0.0L) - 2.0L * x[i] * std::conj(x[j]);
  }

  std::mt19937_64 random_;
  Type type_;
  std::deque<oracle::Array> arrays_;
};

}  // namespace heddle::test
