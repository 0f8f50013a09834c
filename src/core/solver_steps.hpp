/// The primitives that solvers need beside level 3. Like those of core/call.hpp, each runs on `batch` items.
///
/// Pivots and `info` count from 1, as in LAPACK. Their type is i32, or f64 to stand for 64-bit integers.
#pragma once

#include <cstdint>

#include "core/operand.hpp"

namespace heddle::detail {

/// Factors A in place, a column at a time. A has no more columns than rows. See Executor::try_factor.
struct Factor {
  enum Method : std::uint8_t {
    lu,        ///< With partial pivoting, unless `pivots` has no data.
    cholesky,  ///< Of the lower triangle or trapezoid. Nothing from a failed column on has any meaning.
    qr,
  };
  static constexpr int common_width = 16;  ///< Every device takes panels up to this width.

  Method method = lu;
  Math math = Math::automatic;
  Operand a;
  Operand pivots;
  Operand tau;
  Operand info;     ///< It gets the first column that fails, unless it is already set.
  Index first = 0;  ///< Where A starts on the diagonal of the whole matrix, from which pivots and `info` count.
  Index batch = 1;
  void* workspace = nullptr;
  /// LU's exchanges also reach this many columns to the left of A, and to its right. See Executor::widest_exchange.
  Index cols_before = 0;
  Index cols_after = 0;

  /// A tall panel is shared among many blocks of a GPU, which pass rows and counts to each other through the workspace.
  static constexpr Index workspace_bytes(Method method, Index rows, Index cols, Index batch) {
    if (method == cholesky) return rows > 32 ? 4 + ceil_div(rows, 32) * 4 * batch : 0;
    const Index blocks = std::min<Index>(ceil_div(rows, 128), 256);
    return rows > common_width ? std::max(32 * rows + 8192, 528 * std::min<Index>(cols, 128) * (blocks + 1)) : 0;
  }

  /// A, with those columns.
  [[nodiscard]] Operand exchanged() const {
    return a.block(0, -cols_before, a.rows, cols_before + a.cols + cols_after);
  }

  /// The step for `height` rows and `width` columns, from element (skipped, skipped) on.
  [[nodiscard]] Factor part(Index skipped, Index height, Index width) const {
    Factor rest = *this;
    rest.a = a.block(skipped, skipped, height, width);
    if (pivots.data != nullptr) rest.pivots = pivots.block(skipped, 0, width, 1).plain();
    if (tau.data != nullptr) rest.tau = tau.block(skipped, 0, width, 1).plain();
    rest.first += skipped;
    return rest;
  }
};

/// Exchanges each row i of A in turn with row pivots[i] - 1 - first. A pivot that names no row of A is skipped.
struct RowSwaps {
  Operand a;
  Operand pivots;
  Index first = 0;
  bool backwards = false;
  Index batch = 1;
};

/// Sets each element in the band of `to`.
struct Assign {
  enum Op : std::uint8_t {
    copy,     ///< From `from`, with its unit diagonal, and zeros outside its band.
    restore,  ///< The same, but only in the items whose `control`, an info, is not 0.
    /// To itself, times the range scale of `control` and over that of `divisor`. Each is a result of Scan::largest, or
    /// is absent. See range_scale in kernels/solver_steps.hpp.
    rescale,
  };
  Op op = copy;
  Operand from;
  Operand to;
  Operand control;
  Operand divisor;
  Index batch = 1;
};

/// One number from a matrix.
struct Scan {
  enum Op : std::uint8_t {
    zero_on_diagonal,  ///< The position of the first, or 0. It is also 0 if `control` is present and is 0.
    largest,           ///< Raises the f64 result to the largest magnitude of any real or imaginary part.
  };
  Op op = zero_on_diagonal;
  Operand a;
  Operand result;
  Operand control;
  Index batch = 1;
};

}  // namespace heddle::detail
