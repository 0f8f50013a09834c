#include "plan/factor/algorithms.hpp"

namespace heddle::detail {
namespace {

// Returns the reflectors with their vectors written out in full, in the room.
Reflectors written_out(Steps& steps, const Reflectors& block, const QrRoom& room) {
  const Operand v = corner_of(room.vectors, block.vectors.rows, block.vectors.cols);
  steps.copy(lower(block.vectors, Diagonal::unit), v);
  return {v, block.tau};
}

// Sets `to` to V^H X. Its sums make most of the backward error, above all for a smooth or positive matrix.
void project(Steps& steps, const Operand& v, const Operand& x, const Operand& to) {
  for (Index first = 0; first < v.rows; first += longest_reflector_sum) {
    const Index count = std::min(longest_reflector_sum, v.rows - first);
    steps.multiply_reflectors(1, adjoint(rows_of(v, first, count)), rows_of(x, first, count), first > 0 ? 1 : 0, to,
                              true);
  }
}

// With D = diag(tau), and S the strict upper triangle of V^H V, the block's product is I - V (I + D S)^-1 D V^H. Its
// adjoint has the conjugate of D, and the lower triangle. Solving with that triangle applies the reflectors one by one.
// `joined` is V and C side by side, if they lie so.
void apply_block(Steps& steps, const Reflectors& block, bool as_adjoint, const Operand& c, const QrRoom& room,
                 const Operand& joined = {}) {
  if (c.empty()) return;
  const Operand& v = block.vectors;
  const Operand both = corner_of(room.products, v.cols, v.cols + c.cols);
  const Operand gram = cols_of(both, 0, v.cols);
  const Operand w = cols_of(both, v.cols, c.cols);
  if (joined.data != nullptr) {
    project(steps, v, joined, both);
  } else {
    project(steps, v, v, gram);
    project(steps, v, c, w);
  }
  steps.scale_rows(both, block.tau.conjugated_if(as_adjoint));
  steps.solve(as_adjoint ? lower(gram, Diagonal::unit) : upper(gram, Diagonal::unit), w);
  // FP32 products of such a depth are emulated, so that only what the guard refuses is slower in runs.
  steps.multiply_reflectors(-1, v, w, 1, c, real_type(c.type) == Type::f32 && v.cols >= 512);
}

// Applies a panel's reflectors to the columns on its right. R's triangle is set aside meanwhile, so that the vectors
// serve where they lie.
void update_beside(Steps& steps, const Factor& panel, const Operand& a, const QrRoom& room) {
  const Index width = panel.a.cols;
  const Operand c = cols_of(a, width, a.cols - width);
  if (width > room.vectors.cols) return apply_q(steps, {panel.a, panel.tau}, true, c, room);
  const Operand r = upper(corner_of(a, width, width));
  const Operand aside = upper(corner_of(room.vectors, width, width));
  steps.copy(r, aside);
  steps.set_identity(r);
  apply_block(steps, {panel.a, panel.tau}, true, c, room, a);
  steps.copy(aside, r);
}

// Calls f(first, the block) for blocks of the room's width.
template <class F>
void for_each_block(const Reflectors& q, bool backwards, const QrRoom& room, F f) {
  const Index width = room.vectors.cols;
  const Index count = q.tau.rows > 0 ? ceil_div(q.tau.rows, width) : 0;
  for (Index step = 0; step < count; ++step) {
    const Index first = (backwards ? count - 1 - step : step) * width;
    f(first, q.part(first, std::min(width, q.tau.rows - first)));
  }
}

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion)
void factor_qr(Steps& steps, const Factor& f, const QrRoom& room) {
  for (Factor rest = f; !rest.a.empty();) {
    const Operand a = rest.a;
    const bool is_wide = a.cols > a.rows;
    if (!is_wide && steps.try_factor(rest)) return;
    // Applying a block costs the square of its width, so halving starts only below the room's.
    const Index width = is_wide ? a.rows : std::min(first_half(a.cols), room.vectors.cols);
    const Factor left = rest.part(0, a.rows, width);
    factor_qr(steps, left, room);
    update_beside(steps, left, a, room);
    rest = rest.part(width, a.rows - width, a.cols - width);
  }
}

void apply_q(Steps& steps, const Reflectors& q, bool as_adjoint, const Operand& c, const QrRoom& room) {
  for_each_block(q, !as_adjoint, room, [&](Index first, const Reflectors& block) {
    apply_block(steps, written_out(steps, block, room), as_adjoint, rows_of(c, first, c.rows - first), room);
  });
}

// Applies the blocks to the identity, from the last. Each leaves the columns before its own alone.
void form_q(Steps& steps, const Operand& a, const Operand& tau, const QrRoom& room) {
  steps.set_identity(cols_of(a, tau.rows, a.cols - tau.rows), tau.rows);
  for_each_block({a, tau}, true, room, [&](Index first, const Reflectors& block) {
    const Reflectors moved = written_out(steps, block, room);
    steps.set_identity(cols_of(a, first, block.tau.rows), first);
    apply_block(steps, moved, false, Quarters(a, first).a22, room);
  });
}

}  // namespace heddle::detail
