/// The solvers. They follow the rules of heddle/blas.hpp, take f32, f64, c32 and c64, and keep LAPACK's contract.
///
/// - Matrices are in full storage. A transposed view is factored as it is seen, so row-major arrays need no copy.
/// - They take no workspace, and `info` is never negative: a bad argument throws.
/// - `info` and the pivots may be in any memory, whatever the pointer mode. If any array is pageable, the call is
///   complete on return.
#pragma once

#include <cstdint>
#include <heddle/export.hpp>
#include <heddle/handle.hpp>
#include <heddle/view.hpp>

namespace heddle {

/// Pivots or `info`, as 32-bit or 64-bit integers that count from 1. Those of a batch's items follow one another,
/// unless this is a batched view.
template <class Void>
struct BasicIndices {
  template <class Integer>
    requires(std::is_convertible_v<Integer*, Void*> && std::is_integral_v<Integer> && std::is_signed_v<Integer> &&
             (sizeof(Integer) == 4 || sizeof(Integer) == 8))
  constexpr BasicIndices(Integer* first) : data(first), bytes(sizeof(Integer)) {}
  constexpr BasicIndices(Void* first, int bytes_each, Batch items = {})
      : data(first), bytes(bytes_each), batch(items) {}

  template <class Const>
    requires(std::is_same_v<Const, const void> && !std::is_const_v<Void>)
  constexpr operator BasicIndices<Const>() const {
    return {data, bytes, batch};
  }

  Void* data;
  int bytes;
  Batch batch{};
};

using Indices = BasicIndices<void>;
using ConstIndices = BasicIndices<const void>;

/// In place of the pivots: rows are never exchanged. That is stable only for some matrices, such as diagonally
/// dominant ones.
inline constexpr Indices no_pivoting{nullptr, 0};

/// What is done to a matrix that is given by its factors.
enum class Operation : std::uint8_t { none, transpose, adjoint };

// LU. `info` is the position of the first exact zero on U's diagonal, or 0.

/// P A = L U, for any shape. The factors are completed even if U is singular.
HEDDLE_API void getrf(const Handle& handle, Matrix a, Indices pivots, Indices info);
/// Solves op(A) X = B, from getrf's results. X replaces B.
HEDDLE_API void getrs(const Handle& handle, Operation op, ConstMatrix lu, ConstIndices pivots, Matrix b);
/// getrf, and then getrs unless U is singular.
HEDDLE_API void gesv(const Handle& handle, Matrix a, Indices pivots, Matrix b, Indices info);
/// Replaces getrf's factors by the inverse of A, unless U is singular.
HEDDLE_API void getri(const Handle& handle, Matrix lu, ConstIndices pivots, Indices info);

// Cholesky. A is a hermitian() view, or for a real type a symmetric() one. Its other triangle is never touched.

/// A = L L^H or U^H U. `info` is the order of the first leading minor that is not positive definite, or 0. Only the
/// factor of the minors before it is then valid.
HEDDLE_API void potrf(const Handle& handle, Matrix a, Indices info);
/// Solves A X = B, from potrf's factor. X replaces B.
HEDDLE_API void potrs(const Handle& handle, ConstMatrix factor, Matrix b);
/// potrf, and then potrs unless it fails.
HEDDLE_API void posv(const Handle& handle, Matrix a, Matrix b, Indices info);
/// Replaces potrf's factor by that triangle of the inverse of A, unless `info` gets a zero on its diagonal.
HEDDLE_API void potri(const Handle& handle, Matrix factor, Indices info);

// A is a triangular() view. If its diagonal has a zero, `info` gets the first, and nothing else changes.

/// Replaces A by its inverse.
HEDDLE_API void trtri(const Handle& handle, Matrix a, Indices info);
/// Solves A X = B. X replaces B.
HEDDLE_API void trtrs(const Handle& handle, ConstMatrix a, Matrix b, Indices info);

// QR. Q is a product of Householder reflectors, whose vectors lie below A's diagonal. Each has one element of tau.

/// A = Q R, for any shape. tau has as many elements as A's shorter side.
HEDDLE_API void geqrf(const Handle& handle, Matrix a, Vector tau);
/// Replaces A, whose first columns hold the reflectors, by the first columns of Q: orgqr and ungqr.
HEDDLE_API void orgqr(const Handle& handle, Matrix a, ConstVector tau);
/// C = op(Q) C, or C op(Q): ormqr and unmqr. A has a column for each reflector.
HEDDLE_API void ormqr(const Handle& handle, Side side, Operation op, ConstMatrix a, ConstVector tau, Matrix c);
/// The X that minimises |op(A) X - B|, and has the least norm if many do. B has as many rows as A's longer side. It
/// holds the right-hand sides in its first rows, and gets X there. A is overwritten. If A's triangular factor has an
/// exact zero on its diagonal, `info` gets the first, and B is left alone.
HEDDLE_API void gels(const Handle& handle, Operation op, Matrix a, Matrix b, Indices info);

}  // namespace heddle
