/// Descriptors: a checked call as plain data, which every later layer reads and kernels take by value.
#pragma once

#include <cstddef>
#include <cstdint>
#include <heddle/types.hpp>

#include "core/portable.hpp"

namespace heddle::detail {

enum class Routine : std::uint8_t { gemm, scal, copy, axpy };

constexpr const char* name_of(Routine routine) {
  switch (routine) {
    case Routine::gemm: return "gemm";
    case Routine::scal: return "scal";
    case Routine::copy: return "copy";
    case Routine::axpy: return "axpy";
  }
  return "unknown";
}
using heddle::name_of;

/// Element (i, j) lies i * row_stride + j * col_stride elements from `data`. A vector has one column, and its stride
/// may be zero or negative. In a matrix, one stride is 1 and the other is the leading dimension.
struct Operand {
  void* data = nullptr;
  Type type = Type::f32;
  bool conjugated = false;
  Index rows = 0;
  Index cols = 0;
  Index row_stride = 1;
  Index col_stride = 0;

  [[nodiscard]] constexpr bool empty() const { return rows == 0 || cols == 0; }

  /// Whether the elements of each column are adjacent. Otherwise those of each row are.
  [[nodiscard]] constexpr bool column_major() const { return row_stride == 1 && col_stride >= rows; }

  template <class T>
  [[nodiscard]] HEDDLE_HD T& at(Index i, Index j = 0) const {
    return static_cast<T*>(data)[i * row_stride + j * col_stride];
  }

  [[nodiscard]] constexpr Operand transposed() const {
    return {data, type, conjugated, cols, rows, col_stride, row_stride};
  }

  /// The `height` by `width` block that starts at (i, j).
  [[nodiscard]] Operand block(Index i, Index j, Index height, Index width) const {
    void* start = static_cast<std::byte*>(data) + (i * row_stride + j * col_stride) * size_of(type);
    return {start, type, conjugated, height, width, row_stride, col_stride};
  }
};

/// An alpha or beta: the value, or where the device finds it when the call runs.
struct Coefficient {
  const void* address = nullptr;
  Type type = Type::f64;
  double re = 0;
  double im = 0;

  /// Whether it is known now to equal `value`.
  [[nodiscard]] constexpr bool is(double value) const { return address == nullptr && re == value && im == 0; }
};

/// C = alpha A B + beta C, with C column-major and not empty. If k is 0, alpha is 0.
struct Matmul {
  Routine routine = Routine::gemm;
  Math math = Math::automatic;
  Coefficient alpha;
  Operand a;
  Operand b;
  Coefficient beta;
  Operand c;

  [[nodiscard]] constexpr Index m() const { return c.rows; }
  [[nodiscard]] constexpr Index n() const { return c.cols; }
  [[nodiscard]] constexpr Index k() const { return a.cols; }
  /// The number of multiply-adds.
  [[nodiscard]] constexpr double volume() const {
    return static_cast<double>(m()) * static_cast<double>(n()) * static_cast<double>(k());
  }

  /// The call that computes one block of C.
  [[nodiscard]] Matmul block(Index i, Index j, Index height, Index width) const {
    return {routine,
            math,
            alpha,
            a.block(i, 0, height, k()),
            b.block(0, j, k(), width),
            beta,
            c.block(i, j, height, width)};
  }

  /// Calls visit(name, operand or coefficient) for each argument.
  template <class Visit>
  void arguments(Visit visit) const {
    visit("alpha", alpha);
    visit(swapped ? "B" : "A", a);
    visit(swapped ? "A" : "B", b);
    visit("beta", beta);
    visit("C", c);
  }

  /// The caller's C was transposed, so `a` is the transpose of the caller's B, and `b` of the caller's A.
  bool swapped = false;
};

enum class MapOp : std::uint8_t {
  copy,         ///< y = x
  scale,        ///< y = alpha y
  scale_parts,  ///< y = alpha y, for a real alpha and a complex y
  axpy,         ///< y = alpha x + y
};

/// An element-wise update of the vector y, which is not empty. With a stride of 0 in y, the updates apply in order.
struct Map {
  Routine routine = Routine::copy;
  MapOp op = MapOp::copy;
  Coefficient alpha;
  Operand x;  ///< Empty if the operation does not use it.
  Operand y;

  template <class Visit>
  void arguments(Visit visit) const {
    visit("alpha", alpha);
    visit("x", x);
    visit(x.empty() ? "x" : "y", y);
  }
};

/// A copy of `height` runs of `width` bytes. It is not empty.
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

}  // namespace heddle::detail
