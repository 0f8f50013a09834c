#include "oracle/solvers.hpp"

#include <algorithm>
#include <functional>
#include <optional>

#include "oracle/probe.hpp"
#include "oracle/routines.hpp"

namespace heddle::oracle {
namespace {

// The two sides of an identity, applied to one probe.
struct Sides {
  Probe computed;
  Probe given;
  std::optional<Real> size = std::nullopt;  // What the error is relative to, if not each element's terms.
};

// The error may be that of `passes` products that each have `terms` terms.
struct Bound {
  Type type;
  Index terms;
  Real passes;
  Math math;

  [[nodiscard]] Real roundings() const { return passes * product_roundings(type, terms, math); }
};

Verdict judge(Index length, const Bound& bound, const std::function<Sides(const Probe&)>& sides_for) {
  Verdict verdict;
  Index number = 0;
  for (const Probe& probe : Probe::some(length)) {
    const auto [computed, given, size] = sides_for(probe);
    for (Index i = 0; i < given.length(); ++i) {
      // Any term may also underflow.
      const Expected expected{given.values[i], size.value_or(computed.sizes[i]), bound.roundings(),
                              bound.passes * static_cast<Real>(bound.terms)};
      // A size that is not finite would excuse anything.
      if (!std::isfinite(expected.size)) verdict.condemn("a result is not finite");
      verdict.judge(bound.type, computed.values[i], expected, i, number);
    }
    ++number;
  }
  return verdict;
}

ConstMatrix corner(ConstMatrix a, Index rows, Index cols) {
  a.rows = rows;
  a.cols = cols;
  return a;
}

ConstMatrix applied(Operation op, const ConstMatrix& a) {
  if (op == Operation::none) return a;
  return op == Operation::transpose ? transposed(a) : adjoint(a);
}

ConstMatrix l_of(const ConstMatrix& lu) {
  return triangular(Triangle::lower, corner(lu, lu.rows, std::min(lu.rows, lu.cols)), Diagonal::unit);
}
ConstMatrix u_of(const ConstMatrix& lu) {
  return triangular(Triangle::upper, corner(lu, std::min(lu.rows, lu.cols), lu.cols));
}

// L, where A = L L^H. The diagonal's imaginary parts count.
ConstMatrix cholesky_factor(ConstMatrix factor) {
  const bool is_lower = (factor.form.triangle == Triangle::lower) != factor.is_transposed;
  factor.form.structure = Structure::triangular;
  return is_lower ? factor : adjoint(factor);
}

Probe times_gram(const ConstMatrix& l, const Probe& x) { return l * (adjoint(l) * x); }

bool names_rows(Pivots pivots, Index rows) {
  Index own = 0;
  return std::ranges::all_of(pivots, [&](Index row) { return row >= ++own && row <= rows; });
}

// The worst case grows as the number of reflectors times their length, and would excuse real faults. This allows a
// few roundings for each element of one, and for each reflector.
Bound reflector_bound(const ConstMatrix& vectors, Index count, Math math) {
  return {vectors.type, vectors.rows + count, 4, math};
}

Probe after_q(Operation op, const ConstMatrix& vectors, const ConstVector& tau, const Probe& x) {
  if (op == Operation::transpose) return x.conjugated().reflected(vectors, tau, true).conjugated();
  return x.reflected(vectors, tau, op == Operation::adjoint);
}

Probe single(Real value) {
  Probe one(1);
  one.values[0] = value;
  return one;
}

}  // namespace

Verdict check_getrf(ConstMatrix a, ConstMatrix lu, Pivots pivots, Math math) {
  Verdict verdict;
  if (!names_rows(pivots, a.rows)) return verdict.condemn("a pivot names no row from its own down"), verdict;
  verdict = judge(a.cols, {a.type, std::min(a.rows, a.cols), 1, math},
                  [&](const Probe& x) -> Sides { return {l_of(lu) * (u_of(lu) * x), (a * x).exchanged(pivots)}; });
  // A complex pivot has the largest |re| + |im|.
  const Real most = is_complex(a.type) ? 2 + 0x1p-18L : 1;
  bool is_bounded = true;
#pragma omp parallel for reduction(&& : is_bounded) if (a.rows > 256)
  for (Index j = 0; j < std::ssize(pivots); ++j) {
    for (Index i = j + 1; i < a.rows; ++i) is_bounded = is_bounded && std::norm(element_of(lu, i, j)) <= most;
  }
  if (!is_bounded) verdict.condemn("a pivot is not the largest in its column");
  return verdict;
}

Verdict check_getrs(Operation op, ConstMatrix lu, Pivots pivots, ConstMatrix b, ConstMatrix x, Math math) {
  return judge(b.cols, {b.type, b.rows, 2, math}, [&](const Probe& y) -> Sides {
    if (op == Operation::none) return {l_of(lu) * (u_of(lu) * (x * y)), (b * y).exchanged(pivots)};
    return {applied(op, u_of(lu)) * (applied(op, l_of(lu)) * (x * y).exchanged(pivots)), b * y};
  });
}

Verdict check_getri(ConstMatrix lu, Pivots pivots, ConstMatrix inverse, Math math) {
  return judge(lu.cols, {lu.type, lu.rows, 3, math}, [&](const Probe& x) -> Sides {
    return {inverse * (l_of(lu) * (u_of(lu) * x)).exchanged(pivots, true), x};
  });
}

Verdict check_potrf(ConstMatrix a, ConstMatrix factor, Math math) {
  const ConstMatrix l = cholesky_factor(factor);
  Verdict verdict =
      judge(a.cols, {a.type, a.rows, 1, math}, [&](const Probe& x) -> Sides { return {times_gram(l, x), a * x}; });
  for (Index i = 0; i < a.rows; ++i) {
    if (const Exact root = element_of(l, i, i); root.real() <= 0 || root.imag() != 0)
      verdict.condemn("the factor's diagonal is not real and positive");
  }
  return verdict;
}

Verdict check_potrs(ConstMatrix factor, ConstMatrix b, ConstMatrix x, Math math) {
  return judge(b.cols, {b.type, b.rows, 2, math},
               [&](const Probe& y) -> Sides { return {times_gram(cholesky_factor(factor), x * y), b * y}; });
}

Verdict check_potri(ConstMatrix factor, ConstMatrix inverse, Math math) {
  return judge(factor.cols, {factor.type, factor.rows, 3, math}, [&](const Probe& x) -> Sides {
    const Probe computed = inverse * times_gram(cholesky_factor(factor), x);
    return {computed, x, computed.norm_of_sizes()};
  });
}

Verdict check_trtri(ConstMatrix a, ConstMatrix inverse, Math math) {
  return judge(a.cols, {a.type, a.rows, 2, math}, [&](const Probe& x) -> Sides { return {inverse * (a * x), x}; });
}

Verdict check_trtrs(ConstMatrix a, ConstMatrix b, ConstMatrix x, Math math) {
  return judge(b.cols, {b.type, b.rows, 1, math}, [&](const Probe& y) -> Sides { return {a * (x * y), b * y}; });
}

Verdict check_geqrf(ConstMatrix a, ConstMatrix qr, ConstVector tau, Math math) {
  Verdict verdict = judge(a.cols, reflector_bound(qr, tau.size, math), [&](const Probe& x) -> Sides {
    const Probe given = a * x;
    return {(u_of(qr) * x).resized(a.rows).reflected(qr, tau, false), given, given.norm_of_sizes()};
  });
  // Its terms are all positive, so it would spoil the estimate of the backward error.
  Verdict unitary;
  std::vector<Real> lengths(tau.size);
#pragma omp parallel for schedule(guided) if (a.rows > 256)
  for (Index j = 0; j < tau.size; ++j) lengths[j] = 1 + squares_below_diagonal(qr, j);
  for (Index j = 0; j < tau.size; ++j) {
    const Exact factor = element_of(tau, j);
    const Real squares = lengths[j];
    unitary.judge(a.type, std::norm(factor) * squares, {2 * factor.real(), 4, Bound{a.type, a.rows, 2, {}}.roundings()},
                  j, 0);
    if (element_of(qr, j, j).imag() != 0) verdict.condemn("R's diagonal is not real");
  }
  if (!unitary.passed()) verdict.condemn("a reflector is not unitary: " + unitary.complaint());
  return verdict;
}

Verdict check_orgqr(ConstMatrix reflectors, ConstVector tau, ConstMatrix q, Math math) {
  return judge(q.cols, reflector_bound(reflectors, tau.size, math), [&](const Probe& x) -> Sides {
    return {q * x, x.resized(q.rows).reflected(reflectors, tau, false), x.norm()};
  });
}

Verdict check_ormqr(Side side, Operation op, ConstMatrix reflectors, ConstVector tau, ConstMatrix before,
                    ConstMatrix after, Math math) {
  const Real size = frobenius_norm(before);
  return judge(before.cols, reflector_bound(reflectors, tau.size, math), [&](const Probe& x) -> Sides {
    if (side == Side::right) return {after * x, before * after_q(op, reflectors, tau, x), size * x.norm()};
    const Probe given = before * x;
    return {after * x, after_q(op, reflectors, tau, given), given.norm_of_sizes()};
  });
}

Verdict check_gels(Operation op, ConstMatrix a, ConstMatrix before, ConstMatrix after, Math math) {
  const ConstMatrix s = applied(op, a);
  const ConstMatrix b = corner(before, s.rows, before.cols);
  const ConstMatrix x = corner(after, s.cols, after.cols);
  const Real norm = frobenius_norm(a);
  const Bound bound{a.type, a.rows + a.cols, 4, math};
  const auto size_for = [&](const Probe& y) { return norm * (x * y).norm_of_sizes() + (b * y).norm_of_sizes(); };
  if (s.rows <= s.cols)
    return judge(b.cols, bound, [&](const Probe& y) -> Sides { return {s * (x * y), b * y, size_for(y)}; });
  Verdict verdict = judge(b.cols, bound, [&](const Probe& y) -> Sides {
    return {adjoint(s) * (s * (x * y)), adjoint(s) * (b * y), norm * size_for(y)};
  });
  const Verdict of_norm = judge(b.cols, bound, [&](const Probe& y) -> Sides {
    Probe residual = b * y;
    const Probe fitted = s * (x * y);
    std::ranges::transform(residual.values, fitted.values, residual.values.begin(), std::minus());
    Probe rest = after * y;
    std::fill_n(rest.values.begin(), s.cols, Exact{});
    return {single(rest.norm()), single(residual.norm()), size_for(y)};
  });
  if (!of_norm.passed()) verdict.condemn("B's last rows lack the residual's norm: " + of_norm.complaint());
  return verdict;
}

}  // namespace heddle::oracle
