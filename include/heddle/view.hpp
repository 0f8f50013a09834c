/// Views name the elements that a routine works on. They own nothing, and are checked by the routine that gets them.
#pragma once

#include <heddle/types.hpp>
#include <type_traits>

namespace heddle {

/// A column-major matrix, possibly seen transposed or conjugated. Make one with matrix().
template <class Void>
struct BasicMatrix {
  Void* data = nullptr;
  Type type = Type::f32;
  Index rows = 0;  ///< As seen, that is, after any transposition.
  Index cols = 0;
  Index ld = 0;  ///< Elements from one stored column to the next.
  bool is_transposed = false;
  bool is_conjugated = false;

  template <class Const>
    requires(std::is_same_v<Const, const void> && !std::is_const_v<Void>)
  constexpr operator BasicMatrix<Const>() const {
    return {data, type, rows, cols, ld, is_transposed, is_conjugated};
  }
};

/// Evenly spaced elements. Make one with vector().
template <class Void>
struct BasicVector {
  Void* data = nullptr;  ///< The lowest address, as in BLAS: with a negative increment it holds the last element.
  Type type = Type::f32;
  Index size = 0;
  Index inc = 1;

  template <class Const>
    requires(std::is_same_v<Const, const void> && !std::is_const_v<Void>)
  constexpr operator BasicVector<Const>() const {
    return {data, type, size, inc};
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
  return {a.data, a.type, a.cols, a.rows, a.ld, !a.is_transposed, a.is_conjugated};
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

}  // namespace heddle
