#include "plan/factor/algorithms.hpp"

namespace heddle::detail {

// NOLINTNEXTLINE(misc-no-recursion)
void factor_lu(Steps& steps, const Factor& f) {
  const Operand& a = f.a;
  const bool is_wide = a.cols > a.rows;
  if (!is_wide && steps.try_factor(f)) return;
  const Index half = is_wide ? a.rows : first_half(a.cols);
  const auto [a11, a12, a21, a22] = Quarters(a, half);
  // In a narrow block each panel exchanges whole rows, which takes a third of the launches.
  const bool is_narrow = a.cols <= steps.widest_exchange();

  Factor left = f.part(0, a.rows, half);
  left.cols_after += is_narrow ? a12.cols : 0;
  factor_lu(steps, left);
  if (!is_narrow) steps.swap_rows(cols_of(a, half, a12.cols), left.pivots, left.first);
  steps.solve(lower(a11, Diagonal::unit), a12);
  if (is_wide) return;
  steps.multiply(-1, a21, a12, 1, a22);
  Factor right = f.part(half, a22.rows, a22.cols);
  right.cols_before += is_narrow ? half : 0;
  factor_lu(steps, right);
  if (!is_narrow) steps.swap_rows(a21, right.pivots, right.first);
}

void solve_lu(Steps& steps, const Operand& lu, const Operand& pivots, bool transposes, const Operand& b) {
  const Operand l = lower(lu, Diagonal::unit);
  if (transposes) {
    steps.solve(upper(lu).transposed(), b);
    steps.solve(l.transposed(), b);
    steps.swap_rows(b, pivots, 0, true);
  } else {
    steps.swap_rows(b, pivots);
    steps.solve(l, b);
    steps.solve(upper(lu), b);
  }
}

// Solves X L = U^-1 from the last block of columns to the first. X replaces L, so each block of L is first moved aside.
void invert_lu(Steps& steps, const Operand& lu, const Operand& pivots, const Operand& room) {
  invert_triangle(steps, upper(lu), room);
  const Index n = lu.rows;
  for (Index j = (n - 1) / room.cols * room.cols; j >= 0; j -= room.cols) {
    const Index width = std::min(room.cols, n - j);
    const Operand l = corner_of(room, n - j, width);
    const Operand in_place = lower(lu.block(j, j, n - j, width), Diagonal::unit);
    steps.copy(in_place, l);
    steps.set_zero(stored_part(in_place));

    const Operand x = cols_of(lu, j, width);
    const Quarters cut(l, width);
    steps.multiply(-1, cols_of(lu, j + width, n - j - width), cut.a21, 1, x);
    steps.solve_right(x, lower(cut.a11, Diagonal::unit));
  }
  steps.swap_rows(lu.transposed(), pivots, 0, true);
}

}  // namespace heddle::detail
