/// The parts of a descriptor: operands and scalars, as plain data.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <heddle/view.hpp>

#include "core/portable.hpp"

namespace heddle::detail {

/// The type of a complex type's parts. A real type is returned unchanged.
constexpr Type real_type(Type type) {
  if (type == Type::c32) return Type::f32;
  return type == Type::c64 ? Type::f64 : type;
}

inline bool is_aligned(const void* data, Type type) {
  return (reinterpret_cast<std::uintptr_t>(data) & (size_of(real_type(type)) - 1)) == 0;
}

/// The elements that are stored: those with -above <= i - j <= below. A triangle is a band too.
struct Band {
  static constexpr Index unbounded = Index{1} << 61;
  Index below = unbounded;
  Index above = unbounded;

  [[nodiscard]] constexpr bool holds(Index i, Index j) const { return i - j <= below && j - i <= above; }
  /// Whether any, or all, of the `height` by `width` block at (i, j) is stored.
  [[nodiscard]] constexpr bool meets(Index i, Index j, Index height, Index width) const {
    return i - (j + width - 1) <= below && j - (i + height - 1) <= above;
  }
  [[nodiscard]] constexpr bool covers(Index i, Index j, Index height, Index width) const {
    return holds(i + height - 1, j) && holds(i, j + width - 1);
  }
};

/// A matrix or vector. Element (i, j) lies i * row_stride + j * col_stride elements from `data`, in full and band
/// storage alike. Packed storage adds a quadratic term. A vector has one column, and its stride may be zero or
/// negative.
struct Operand {
  void* data = nullptr;
  Type type = Type::f32;
  bool conjugated = false;
  Index rows = 0;
  Index cols = 0;
  Index row_stride = 1;
  Index col_stride = 0;

  Band band{};
  Structure structure = Structure::general;  ///< What lies outside the band: a mirror image, or else zeros.
  bool unit_diagonal = false;
  bool is_transposed = false;  ///< It views a column-major matrix transposed.
  std::int8_t packing = 0;     ///< The sign of the quadratic term: 1 for a packed upper triangle, -1 for a lower.
  bool by_pointers = false;    ///< `data` is an array with the address of each item of the batch.
  Index batch_stride = 0;      ///< Elements between items; or, by pointers, from each address to element (0, 0).

  /// Whether both view the same memory in the same way, ignoring conjugation.
  [[nodiscard]] constexpr bool lies_as(const Operand& x) const {
    return data == x.data && rows == x.rows && cols == x.cols && row_stride == x.row_stride &&
           col_stride == x.col_stride;
  }
  [[nodiscard]] constexpr bool empty() const { return rows == 0 || cols == 0; }
  [[nodiscard]] constexpr bool mirrored() const {
    return structure == Structure::symmetric || structure == Structure::hermitian;
  }
  [[nodiscard]] constexpr bool is_triangular() const { return structure == Structure::triangular; }
  /// Whether it is general, and in full storage.
  [[nodiscard]] constexpr bool is_plain() const {
    return structure == Structure::general && band.below > Band::unbounded / 2;
  }
  /// For full storage: whether the elements of each column are adjacent. Otherwise those of each row are.
  [[nodiscard]] constexpr bool column_major() const { return row_stride == 1 && col_stride >= rows; }

  /// size_of(type), by a byte for each type in one word. In a kernel, its switch would be a chain of branches.
  [[nodiscard]] constexpr Index element_bytes() const {
    constexpr std::uint64_t sizes = [] {
      std::uint64_t all = 0;
      for (unsigned code = 0; code < 8; ++code)
        all |= static_cast<std::uint64_t>(size_of(static_cast<Type>(code))) << 8 * code;
      return all;
    }();
    return static_cast<Index>(sizes >> 8 * static_cast<unsigned>(type) & 0xffU);
  }

  /// For any storage but packed.
  template <class T>
  [[nodiscard]] HEDDLE_HD T& at(Index i, Index j = 0) const {
    return static_cast<T*>(data)[i * row_stride + j * col_stride];
  }

  [[nodiscard]] constexpr Index offset_of(Index i, Index j) const {
    const Index column = is_transposed ? i : j;
    return i * row_stride + j * col_stride + (packing != 0 ? packing * (column * (column + 1) / 2) : 0);
  }

  /// For any storage.
  template <class T>
  [[nodiscard]] HEDDLE_HD T* address(Index i, Index j) const {
    return static_cast<T*>(data) + offset_of(i, j);
  }

  [[nodiscard]] constexpr Operand transposed() const {
    Operand t = *this;
    t.rows = cols;
    t.cols = rows;
    t.row_stride = col_stride;
    t.col_stride = row_stride;
    t.band = {band.above, band.below};
    t.is_transposed = !is_transposed;
    return t;
  }

  /// As it lies in memory, with any transposition undone.
  [[nodiscard]] constexpr Operand stored() const { return is_transposed ? transposed() : *this; }

  [[nodiscard]] constexpr Operand conjugated_if(bool conjugate) const {
    Operand c = *this;
    c.conjugated = conjugated != (conjugate && is_complex(type));
    return c;
  }

  /// The same memory as a general matrix.
  [[nodiscard]] constexpr Operand plain() const {
    Operand p = *this;
    p.band = {};
    p.structure = Structure::general;
    p.unit_diagonal = false;
    return p;
  }

  /// The `height` by `width` block that starts at (i, j), in any storage but packed. In a block of a triangle, the
  /// diagonal is the edge of the band.
  [[nodiscard]] HEDDLE_HD Operand block(Index i, Index j, Index height, Index width) const {
    Operand b = *this;
    const Index skipped = i * row_stride + j * col_stride;
    if (by_pointers) {
      b.batch_stride += skipped;
    } else if (data != nullptr) {
      b.data = static_cast<std::byte*>(data) + skipped * element_bytes();
    }
    b.rows = height;
    b.cols = width;
    b.band = {band.below - (i - j), band.above + (i - j)};
    return b;
  }

  /// For a triangle, or a block of one: i - j on the diagonal.
  [[nodiscard]] constexpr Index diagonal() const { return band.below < band.above ? band.below : -band.above; }
  [[nodiscard]] constexpr bool on_diagonal(Index i, Index j) const { return i - j == diagonal(); }

  /// The batch without its first `count` items.
  [[nodiscard]] Operand after(Index count) const {
    Operand rest = *this;
    const Index step = by_pointers ? Index{sizeof(void*)} : batch_stride * size_of(type);
    if (data != nullptr) rest.data = static_cast<std::byte*>(data) + count * step;
    return rest;
  }

  /// One item of the batch. With an array of pointers this reads that array, so only the device may call it, and only
  /// for an operand that the call uses.
  [[nodiscard]] HEDDLE_HD Operand item(Index index) const {
    Operand one = *this;
    if (data == nullptr) return one;
    void* start = by_pointers ? static_cast<void* const*>(data)[index] : data;
    one.data = static_cast<std::byte*>(start) + (by_pointers ? 1 : index) * batch_stride * element_bytes();
    one.by_pointers = false;
    one.batch_stride = 0;
    return one;
  }
};

/// A batch of column-major matrices with no padding, or with columns `ld` apart.
constexpr Operand dense(void* data, Type type, Index rows, Index cols, Index ld = 0) {
  ld = std::max(ld, rows);
  return {.data = data, .type = type, .rows = rows, .cols = cols, .col_stride = ld, .batch_stride = ld * cols};
}

/// The stored elements, with adjacent rows. A vector with another increment becomes one row, from its lowest address.
inline Operand with_adjacent_rows(const Operand& x) {
  const Operand s = x.stored();
  if (s.row_stride == 1) return s;
  if (s.row_stride == 0) return dense(s.data, s.type, 1, 1);
  if (s.row_stride > 0) return dense(s.data, s.type, 1, s.rows, s.row_stride);
  return dense(s.block(s.rows - 1, 0, 1, 1).data, s.type, 1, s.rows, -s.row_stride);
}

/// The imaginary parts on the diagonal of a square complex matrix in full storage, as a real row.
inline Operand imaginary_diagonal(const Operand& x) {
  const Type part = real_type(x.type);
  return dense(static_cast<std::byte*>(x.data) + size_of(part), part, 1, x.rows, 2 * (x.row_stride + x.col_stride));
}

/// The leading dimension of a working copy is a multiple of this, so that its columns are aligned for every kernel.
inline constexpr Index copy_ld_multiple = 16;

/// What the device does to a scalar after reading it.
enum class ScalarOp : std::uint8_t {
  plain,
  conjugate,
  gate,  ///< The result is 0 if the scalar is 0, and otherwise `re`.
};

/// An alpha or beta: the value, or where the device finds it when the call runs.
struct Coefficient {
  const void* address = nullptr;
  Type type = Type::f64;
  double re = 0;
  double im = 0;
  ScalarOp op = ScalarOp::plain;

  /// Whether it is known now to equal `value`.
  [[nodiscard]] constexpr bool is(double value) const { return address == nullptr && re == value && im == 0; }

  [[nodiscard]] constexpr Coefficient conjugated() const { return {address, type, re, -im, ScalarOp::conjugate}; }
  /// A coefficient that is `value`, or 0 if this one is 0. It turns the later steps of a call into no-ops when an alpha
  /// in device memory is 0.
  [[nodiscard]] constexpr Coefficient gate(double value) const {
    return {address, type, is(0) ? 0 : value, 0, ScalarOp::gate};
  }
};

constexpr Coefficient constant(double value) { return {.re = value}; }

}  // namespace heddle::detail
