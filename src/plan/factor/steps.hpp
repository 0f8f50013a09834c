/// The vocabulary that the solvers are written in.
#pragma once

#include <bit>

#include "plan/factor/solver.hpp"

namespace heddle::detail {

inline Operand adjoint(const Operand& a) { return a.transposed().conjugated_if(true); }
inline Operand rows_of(const Operand& a, Index first, Index count) { return a.block(first, 0, count, a.cols).plain(); }
inline Operand cols_of(const Operand& a, Index first, Index count) { return a.block(0, first, a.rows, count).plain(); }

/// The triangle or trapezoid that starts at a's first element.
inline Operand lower(const Operand& a, Diagonal diagonal = Diagonal::stored) {
  Operand t = a.plain();
  t.structure = Structure::triangular;
  t.band.above = 0;
  t.unit_diagonal = diagonal == Diagonal::unit;
  return t;
}
inline Operand upper(const Operand& a, Diagonal diagonal = Diagonal::stored) {
  return lower(a.transposed(), diagonal).transposed();
}

/// The same view without its unit diagonal, which is neither read nor written.
inline Operand stored_part(Operand a) {
  if (a.unit_diagonal) (a.band.above == 0 ? a.band.above : a.band.below) = -1;
  return a;
}

/// Where recursion cuts n in two. The first part is a power of two, so that the second stays aligned.
inline Index first_half(Index n) { return static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(2 * n / 3))); }

/// The four blocks of a matrix that is cut after `size` rows and columns. Those on the diagonal keep its structure.
struct Quarters {
  Quarters(const Operand& a, Index size)
      : a11(a.block(0, 0, size, size)),
        a12(a.block(0, size, size, a.cols - size).plain()),
        a21(a.block(size, 0, a.rows - size, size).plain()),
        a22(a.block(size, size, a.rows - size, a.cols - size)) {}

  Operand a11, a12, a21, a22;
};

/// Runs one call's steps on every item of its batch. A step whose output is empty is skipped.
class Steps {
 public:
  Steps(Executor& device, const Solver& call) : device_(device), math_(call.math), batch_(call.batch) {}

  /// False if the panel is too large for one step.
  [[nodiscard]] bool try_factor(const Factor& step);
  [[nodiscard]] bool factors_trapezoids() const { return device_.factors_trapezoids(); }
  /// A batch's launches are full already.
  [[nodiscard]] Index widest_exchange() const { return batch_ == 1 ? device_.widest_exchange() : 0; }

  /// C = alpha A B + beta C, over C's band.
  void multiply(double alpha, const Operand& a, const Operand& b, double beta, const Operand& c);
  /// The same, for an A or B with a unit triangle. An emulation's guard refuses the tiles that meet the triangle, and
  /// only a large product repays computing those twice. See Executor::run_in_runs.
  void multiply_reflectors(double alpha, const Operand& a, const Operand& b, double beta, const Operand& c,
                           bool in_runs);
  /// C += alpha A A^H, over the lower triangle.
  void add_gram(double alpha, const Operand& a, const Operand& c);

  /// B = T^-1 B, B = B T^-1 and B = alpha T B, for a triangular T.
  void solve(const Operand& t, const Operand& b) { by_triangle(true, 1, t, b); }
  void solve_right(const Operand& b, const Operand& t) { solve(t.transposed(), b.transposed()); }
  void multiply_in_place(double alpha, const Operand& t, const Operand& b) { by_triangle(false, alpha, t, b); }

  /// It does nothing if `pivots` has no data.
  void swap_rows(const Operand& a, const Operand& pivots, Index first = 0, bool backwards = false);
  /// A = diag(x) A.
  void scale_rows(const Operand& a, const Operand& x);

  /// Each writes the band of `to`. A copy fills in the structure of `from`.
  void copy(const Operand& from, const Operand& to) { run(Assign{.from = from, .to = to}); }
  void set_zero(const Operand& to);
  /// The ones start in row `first_row`.
  void set_identity(const Operand& to, Index first_row = 0);

  /// Each sets the step's batch.
  void run(Assign step);
  void run(Scan step);

  /// Whether the host can already tell that the one item's `info` is set.
  [[nodiscard]] bool is_known_to_fail(const Operand& info) const;
  /// Likewise, that a result of Scan::largest is 0.
  [[nodiscard]] bool is_known_zero(const Operand& largest) const;
  [[nodiscard]] bool knows_results() const { return device_.is_synchronous() && batch_ == 1; }

  /// That of the step with the most work.
  [[nodiscard]] std::string_view main_kernel() const { return main_kernel_; }

 private:
  void run(const Matmul& product);
  void by_triangle(bool solves, double alpha, const Operand& t, const Operand& b);
  void note(std::string_view kernel, Index m, Index n, Index k);

  Executor& device_;
  Math math_;
  Index batch_;
  std::string_view main_kernel_ = "none";
  double main_volume_ = -1;
};

/// Memory for each item's working copies.
class Scratch {
 public:
  /// With no memory, it only counts bytes.
  Scratch(void* memory, const Solver& call) : memory_(static_cast<std::byte*>(memory)), batch_(call.batch) {}

  void* take(Index bytes);
  Operand take(Type type, Index rows, Index cols);
  [[nodiscard]] Index bytes() const { return bytes_; }

 private:
  std::byte* memory_;
  Index batch_;
  Index bytes_ = 0;
};

/// The same memory as a matrix with no more rows or columns.
inline Operand corner_of(const Operand& room, Index rows, Index cols) { return room.block(0, 0, rows, cols); }

}  // namespace heddle::detail
