#include "plan/factor/steps.hpp"

#include <utility>

#include "kernels/solver_steps.hpp"
#include "plan/compose.hpp"

namespace heddle::detail {

void Steps::note(std::string_view kernel, Index m, Index n, Index k) {
  const double volume = static_cast<double>(m) * static_cast<double>(n) * static_cast<double>(k);
  if (volume <= main_volume_) return;
  main_volume_ = volume;
  main_kernel_ = kernel;
}

bool Steps::try_factor(const Factor& step) {
  const std::string_view kernel = device_.try_factor(step);
  if (!kernel.empty()) note(kernel, step.a.rows, step.a.cols, step.a.cols);
  return !kernel.empty();
}

void Steps::run(const Matmul& product) {
  if (product.volume() > 0) note(device_.run(product.normalized()), product.m(), product.n(), product.k());
}

void Steps::multiply(double alpha, const Operand& a, const Operand& b, double beta, const Operand& c) {
  run(Matmul{math_, constant(alpha), a, b, constant(beta), c, batch_});
}

void Steps::multiply_reflectors(double alpha, const Operand& a, const Operand& b, double beta, const Operand& c,
                                bool in_runs) {
  Matmul product{math_, constant(alpha), a, b, constant(beta), c, batch_};
  if (math_ == Math::automatic && product.volume() * (is_complex(c.type) ? 4 : 1) < 0x1p31) product.math = Math::ieee;
  if (!in_runs || product.volume() == 0) return run(product);
  note(device_.run_in_runs(product.normalized()), product.m(), product.n(), product.k());
}

void Steps::add_gram(double alpha, const Operand& a, const Operand& c) {
  Operand triangle = lower(c);
  triangle.structure = is_complex(c.type) ? Structure::hermitian : Structure::symmetric;
  multiply(alpha, a, adjoint(a), 1, triangle);
}

void Steps::by_triangle(bool solves, double alpha, const Operand& t, const Operand& b) {
  if (b.empty()) return;
  if (solves && b.cols == 1 && batch_ == 1) {
    Operand x = b;
    x.col_stride = 0;
    x.is_transposed = false;
    return note(device_.run(VectorSolve{t, x}), b.rows, 1, b.rows / 2);
  }
  const Level3 step{{math_, constant(alpha), t, b, {}, b, batch_}, solves ? Level3::solve : Level3::multiply, b};
  note(run_in_place(device_, step), b.rows, b.cols, b.rows / 2);
}

void Steps::swap_rows(const Operand& a, const Operand& pivots, Index first, bool backwards) {
  if (pivots.data != nullptr && !a.empty()) device_.run(RowSwaps{a, pivots, first, backwards, batch_});
}

void Steps::scale_rows(const Operand& a, const Operand& x) {
  // A vector's column stride is 0, so it repeats across the matrix.
  device_.run(Combine{.a = a, .b = x, .c = a, .batch = batch_, .multiply = true}.normalized());
}

void Steps::set_zero(const Operand& to) {
  if (!to.empty()) note(device_.run(Combine{.c = to, .batch = batch_}.normalized()), 0, 0, 0);
}

void Steps::set_identity(const Operand& to, Index first_row) {
  copy({.type = to.type, .band = {first_row, -first_row}, .unit_diagonal = true}, to);
}

void Steps::run(Assign step) {
  step.batch = batch_;
  if (!step.to.empty()) device_.run(step);
}

void Steps::run(Scan step) {
  step.batch = batch_;
  device_.run(step);
}

bool Steps::is_known_to_fail(const Operand& info) const { return knows_results() && index_at(info.item(0)) != 0; }

bool Steps::is_known_zero(const Operand& largest) const { return knows_results() && largest.at<double>(0) == 0; }

void* Scratch::take(Index bytes) {
  constexpr Index alignment = 1024;
  const Index start = std::exchange(bytes_, bytes_ + round_up(bytes, alignment));
  return memory_ != nullptr ? memory_ + start : nullptr;
}

Operand Scratch::take(Type type, Index rows, Index cols) {
  Operand room = dense(nullptr, type, rows, cols, rows < copy_ld_multiple ? rows : round_up(rows, copy_ld_multiple));
  room.data = take(room.batch_stride * batch_ * size_of(type));
  return room;
}

}  // namespace heddle::detail
