// Cholesky's factorisation, and the two operations on triangles that turn its factor into an inverse.

#include "plan/factor/algorithms.hpp"

namespace heddle::detail {

// Where the device factors trapezoids, the rows below a square go with it, and there is no triangular solve.
// NOLINTNEXTLINE(misc-no-recursion)
void factor_cholesky(Steps& steps, const Factor& f) {
  if (steps.try_factor(f)) return;
  const Index half = first_half(f.a.cols);
  const auto [a11, a12, a21, a22] = Quarters(f.a, half);
  factor_cholesky(steps, f.part(0, steps.factors_trapezoids() ? f.a.rows : half, half));
  if (steps.is_known_to_fail(f.info)) return;
  if (!steps.factors_trapezoids()) steps.solve_right(a21, adjoint(lower(a11)));
  const Operand top = rows_of(a21, 0, a22.cols);
  const Quarters rest(a22, a22.cols);
  steps.add_gram(-1, top, rest.a11);
  steps.multiply(-1, rows_of(a21, top.rows, rest.a21.rows), adjoint(top), 1, rest.a21);
  factor_cholesky(steps, f.part(half, a22.rows, a22.cols));
}

// Each row of the inverse X is the solution of a system with T itself, so X T - I is small, as in LAPACK.
// NOLINTNEXTLINE(misc-no-recursion)
void invert_triangle(Steps& steps, const Operand& t, const Operand& room) {
  const bool is_lower = t.band.above == 0;
  if (t.rows <= small_triangle_edge) {
    const Operand inverse = corner_of(room, t.rows, t.rows);
    steps.set_identity(inverse);
    steps.solve_right(inverse, t);
    return steps.copy(inverse, stored_part(t));
  }
  const auto [t11, t12, t21, t22] = Quarters(t, first_half(t.rows));
  const Operand& between = is_lower ? t21 : t12;
  const Operand& beside = is_lower ? t22 : t11;
  const Operand& other = is_lower ? t11 : t22;
  invert_triangle(steps, beside, room);
  steps.multiply_in_place(-1, beside, between);
  steps.solve_right(between, other);
  invert_triangle(steps, other, room);
}

// NOLINTNEXTLINE(misc-no-recursion)
void square_triangle(Steps& steps, const Operand& l, const Operand& room) {
  if (l.rows <= small_triangle_edge) {
    const Operand whole = corner_of(room, l.rows, l.rows);
    steps.copy(l, whole);
    steps.set_zero(l);
    return steps.add_gram(1, adjoint(whole), l);
  }
  const auto [l11, l12, l21, l22] = Quarters(l, first_half(l.rows));
  square_triangle(steps, l11, room);
  steps.add_gram(1, adjoint(l21), l11);
  steps.multiply_in_place(1, adjoint(l22), l21);
  square_triangle(steps, l22, room);
}

}  // namespace heddle::detail
