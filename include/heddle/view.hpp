/// Views name the elements that a routine works on. They own nothing, and are checked by the routine that gets them.
#pragma once

#include <heddle/types.hpp>
#include <type_traits>

namespace heddle {

enum class Triangle : std::uint8_t { upper, lower };
enum class Diagonal : std::uint8_t { stored, unit };
enum class Side : std::uint8_t { left, right };
enum class Structure : std::uint8_t { general, symmetric, hermitian, triangular };
enum class Storage : std::uint8_t { full, banded, packed };

/// How a matrix lies in memory, before any transposition.
struct Form {
  Structure structure = Structure::general;
  Triangle triangle = Triangle::upper;  ///< The part that is stored, unless the structure is general.
  Diagonal diagonal = Diagonal::stored;
  Storage storage = Storage::full;
  Index kl = 0;  ///< Of a band: the diagonals below the main one,
  Index ku = 0;  ///< and above it.
};

/// How many operands of one shape a view stands for, and where they are.
struct Batch {
  Index count = 1;
  Index stride = 0;          ///< Elements from each to the next.
  bool by_pointers = false;  ///< Instead, `data` is an array of their addresses, which the device reads.
};

/// A column-major matrix, possibly seen transposed or conjugated. Make one with matrix(), banded() or packed().
template <class Void>
struct BasicMatrix {
  Void* data = nullptr;
  Type type = Type::f32;
  Index rows = 0;  ///< As seen, that is, after any transposition.
  Index cols = 0;
  Index ld = 0;  ///< Elements from one stored column to the next.
  bool is_transposed = false;
  bool is_conjugated = false;
  Form form{};
  Batch batch{};

  template <class Const>
    requires(std::is_same_v<Const, const void> && !std::is_const_v<Void>)
  constexpr operator BasicMatrix<Const>() const {
    return {data, type, rows, cols, ld, is_transposed, is_conjugated, form, batch};
  }
};

/// Evenly spaced elements. Make one with vector().
template <class Void>
struct BasicVector {
  Void* data = nullptr;  ///< The lowest address, as in BLAS: with a negative increment it holds the last element.
  Type type = Type::f32;
  Index size = 0;
  Index inc = 1;
  Batch batch{};

  template <class Const>
    requires(std::is_same_v<Const, const void> && !std::is_const_v<Void>)
  constexpr operator BasicVector<Const>() const {
    return {data, type, size, inc, batch};
  }
};

using Matrix = BasicMatrix<void>;
using ConstMatrix = BasicMatrix<const void>;
using Vector = BasicVector<void>;
using ConstVector = BasicVector<const void>;

template <Element T>
using MatrixOf = std::conditional_t<std::is_const_v<T>, ConstMatrix, Matrix>;
template <Element T>
using VectorOf = std::conditional_t<std::is_const_v<T>, ConstVector, Vector>;

/// A column-major matrix whose columns start `ld` elements apart.
template <Element T>
constexpr MatrixOf<T> matrix(T* data, Index rows, Index cols, Index ld) {
  return {data, type_of<T>, rows, cols, ld};
}

/// A column-major matrix with no padding.
template <Element T>
constexpr MatrixOf<T> matrix(T* data, Index rows, Index cols) {
  return matrix(data, rows, cols, rows);
}

template <Element T>
constexpr VectorOf<T> vector(T* data, Index size, Index inc = 1) {
  return {data, type_of<T>, size, inc};
}

/// The transpose. A row-major m by n array is transposed(matrix(data, n, m)).
template <class Void>
constexpr BasicMatrix<Void> transposed(BasicMatrix<Void> a) {
  return {a.data, a.type, a.cols, a.rows, a.ld, !a.is_transposed, a.is_conjugated, a.form, a.batch};
}

/// The complex conjugate of each element. It changes nothing in a real matrix.
template <class Void>
constexpr BasicMatrix<Void> conjugated(BasicMatrix<Void> a) {
  a.is_conjugated = !a.is_conjugated;
  return a;
}

/// The conjugate transpose.
template <class Void>
constexpr BasicMatrix<Void> adjoint(BasicMatrix<Void> a) {
  return conjugated(transposed(a));
}

/// BLAS band storage: element (i, j) is in row ku + i - j of column j.
template <Element T>
constexpr MatrixOf<T> banded(T* data, Index rows, Index cols, Index kl, Index ku, Index ld) {
  return {data, type_of<T>, rows, cols, ld, false, false, {.storage = Storage::banded, .kl = kl, .ku = ku}};
}

/// BLAS packed storage: the columns of one triangle, end to end. Give it a structure with one of the next three.
template <Element T>
constexpr MatrixOf<T> packed(T* data, Index n) {
  return {data, type_of<T>, n, n, n, false, false, {.storage = Storage::packed}};
}

namespace detail {
template <class Void>
constexpr BasicMatrix<Void> structured(Structure structure, Triangle triangle, Diagonal diagonal, BasicMatrix<Void> a) {
  const Triangle other = triangle == Triangle::upper ? Triangle::lower : Triangle::upper;
  a.form = {structure, a.is_transposed ? other : triangle, diagonal, a.form.storage, a.form.kl, a.form.ku};
  return a;
}
}  // namespace detail

/// The symmetric matrix of which `a` holds one triangle. The other is never touched.
template <class Void>
constexpr BasicMatrix<Void> symmetric(Triangle triangle, BasicMatrix<Void> a) {
  return detail::structured(Structure::symmetric, triangle, Diagonal::stored, a);
}

/// Likewise, but Hermitian. The imaginary parts on its diagonal are read as 0, and written as 0.
template <class Void>
constexpr BasicMatrix<Void> hermitian(Triangle triangle, BasicMatrix<Void> a) {
  return detail::structured(Structure::hermitian, triangle, Diagonal::stored, a);
}

/// One triangle of `a`, with zeros in place of the other. A unit diagonal is not read.
template <class Void>
constexpr BasicMatrix<Void> triangular(Triangle triangle, BasicMatrix<Void> a, Diagonal diagonal = Diagonal::stored) {
  return detail::structured(Structure::triangular, triangle, diagonal, a);
}

/// `count` matrices or vectors like `first`, `stride` elements apart.
template <class View>
constexpr View batched(View first, Index count, Index stride) {
  first.batch = {count, stride, false};
  return first;
}

/// `count` matrices or vectors shaped like `like`, at the addresses in `pointers`. The device reads that array.
template <class View, Element T>
constexpr View batched(View like, Index count, T* const* pointers) {
  static_assert(std::is_convertible_v<T*, decltype(like.data)>, "an output cannot be const");
  like.data = const_cast<void*>(static_cast<const void*>(pointers));
  like.type = type_of<T>;
  like.batch = {count, 0, true};
  return like;
}

}  // namespace heddle
