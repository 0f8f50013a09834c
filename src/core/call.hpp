/// Descriptors of the primitives that routines lower to. They are plain data, which kernels take by value.
/// Each runs on `batch` items, and no output is empty.
#pragma once

#include <cstddef>
#include <cstdint>
#include <variant>

#include "core/operand.hpp"
#include "core/small_call.hpp"
#include "core/solver_steps.hpp"

namespace heddle::detail {

enum class MapOp : std::uint8_t {
  copy,         ///< y = x
  scale,        ///< y = alpha y
  scale_parts,  ///< y = alpha y, for a real alpha and a complex y
  axpy,         ///< y = alpha x + y
};

/// An element-wise update of the vector y. With a stride of 0 in y, the updates apply in order.
struct Map {
  MapOp op = MapOp::copy;
  Coefficient alpha;
  Operand x;  ///< Empty if the operation does not use it.
  Operand y;
  Index batch = 1;
};

enum class PairOp : std::uint8_t { swap, rotate, rotate_modified };

/// An element-wise update of two vectors. With a stride of 0 in either, the updates apply in order.
struct PairMap {
  PairOp op = PairOp::swap;
  Operand x;
  Operand y;
  Coefficient c;
  Coefficient s;
  Operand param;  ///< The five values of a modified rotation. If it has no data, they are in `values`.
  double values[5] = {};
  Index batch = 1;
};

/// C = alpha A + beta B, or C = A * B element by element, over C's band. A is general, symmetric or Hermitian, in full
/// storage.
struct Combine {
  Coefficient alpha;
  Operand a;
  Coefficient beta;
  Operand b;
  Operand c;
  Index batch = 1;
  bool multiply = false;

  /// The equivalent step with a column-major C.
  [[nodiscard]] constexpr Combine normalized() const {
    return c.is_transposed ? Combine{alpha, a.transposed(), beta, b.transposed(), c.transposed(), batch, multiply}
                           : *this;
  }
};

enum class ReduceOp : std::uint8_t { dot, nrm2, asum, iamax, iamin };

/// One number from one or two vectors, which may be empty. The order of the sum depends on their length alone.
struct Reduce {
  ReduceOp op = ReduceOp::dot;
  Coefficient start;  ///< Added to a dot product or a position.
  Operand x;
  Operand y;
  Operand result;  ///< An index is stored as an i32, or as a 64-bit integer if the type is f64.
  Index batch = 1;
  bool to_host =
      false;  ///< The results are in host memory, a positive stride apart, and are there when the step returns.
};

/// rotg on (a, b, c, s), or rotmg on (d1, d2, x1, y1, param).
struct MakeRotation {
  bool modified = false;
  Operand values[5];
  Index batch = 1;
};

/// y = alpha A x + beta y, for an A of any structure and storage. y may be x.
struct Matvec {
  Coefficient alpha;
  Operand a;
  Operand x;
  Coefficient beta;
  Operand y;
  Index batch = 1;
};

/// A += alpha x y^T over A's band. A rank-2 update also adds the transpose or adjoint of that. A is column-major.
struct RankUpdate {
  Coefficient alpha;
  Operand x;
  Operand y;
  Operand a;
  bool is_rank2 = false;
  Index batch = 1;
};

/// Solves A x = b in place, for a triangular A in any storage.
struct VectorSolve {
  Operand a;
  Operand x;
  Index batch = 1;
};

/// C = alpha A B + beta C over C's band, with A and B general and C column-major. If k is 0, alpha is 0.
///
/// A block-triangular product has a triangular A or B, one item, and a beta of 0. The triangle's diagonal blocks, of
/// the device's triangle_edge for a multiply, count as zero and are not read. See Executor::supports_block_triangular.
struct Matmul {
  Math math = Math::automatic;
  Coefficient alpha;
  Operand a;
  Operand b;
  Coefficient beta;
  Operand c;
  Index batch = 1;

  [[nodiscard]] constexpr Index m() const { return c.rows; }
  [[nodiscard]] constexpr Index n() const { return c.cols; }
  [[nodiscard]] constexpr Index k() const { return a.cols; }
  [[nodiscard]] constexpr bool is_block_triangular() const { return a.is_triangular() || b.is_triangular(); }
  /// The number of multiply-adds in one item.
  [[nodiscard]] constexpr double volume() const {
    return static_cast<double>(m()) * static_cast<double>(n()) * static_cast<double>(k());
  }

  /// The call that computes one block of C.
  [[nodiscard]] Matmul block(Index i, Index j, Index height, Index width) const {
    return {math, alpha, a.block(i, 0, height, k()), b.block(0, j, k(), width), beta, c.block(i, j, height, width),
            batch};
  }

  [[nodiscard]] Matmul items(Index first, Index count) const {
    return {math, alpha, a.after(first), b.after(first), beta, c.after(first), count};
  }

  [[nodiscard]] HEDDLE_HD Matmul item(Index index) const {
    return {math, alpha, a.item(index), b.item(index), beta, c.item(index)};
  }

  /// The equivalent product with a column-major C.
  [[nodiscard]] constexpr Matmul normalized() const {
    return c.is_transposed ? Matmul{math, alpha, b.transposed(), a.transposed(), beta, c.transposed(), batch} : *this;
  }
};

/// B = A B, or B = A^-1 B, for a small triangular A. It does nothing if `gate` is 0.
///
/// Each row's diagonal term is added last. If it were first, a dominant diagonal would round every other term to its
/// own precision.
struct TriangleBlock {
  static constexpr int common_edge = 32;  ///< Every device takes triangles up to this size.
  bool solve = false;
  Coefficient gate;
  Operand a;
  Operand b;
  Index batch = 1;
  Operand source;  ///< If set, a multiply computes B += gate A source instead.

  [[nodiscard]] constexpr bool adds() const { return source.data != nullptr; }
  [[nodiscard]] HEDDLE_HD TriangleBlock item(Index index) const {
    return {solve, gate, a.item(index), b.item(index), 1, source.item(index)};
  }
};

/// A copy of `height` runs of `width` bytes.
struct Transfer {
  void* to = nullptr;
  const void* from = nullptr;
  std::size_t width = 0;
  std::size_t height = 1;
  std::size_t to_pitch = 0;
  std::size_t from_pitch = 0;

  /// The copy of one run alone.
  [[nodiscard]] Transfer run(std::size_t index) const {
    return {static_cast<std::byte*>(to) + index * to_pitch, static_cast<const std::byte*>(from) + index * from_pitch,
            width};
  }
};

/// All that a device can be asked to do.
using Step = std::variant<Map, PairMap, Combine, Reduce, MakeRotation, Matvec, RankUpdate, VectorSolve, Matmul,
                          TriangleBlock, Factor, RowSwaps, Assign, Scan, Transfer, Merged>;

}  // namespace heddle::detail
