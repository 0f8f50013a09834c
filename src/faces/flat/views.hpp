/// Turns BLAS's flat arguments into views. The entries of the routine table call these functions.
#pragma once

#include <algorithm>
#include <cstdint>
#include <heddle/error.hpp>
#include <heddle/handle.hpp>
#include <heddle/lapack.hpp>
#include <heddle/scalar.hpp>
#include <heddle/view.hpp>
#include <string>
#include <utility>

namespace heddle::flat {

/// CBLAS, rocBLAS and heddle's C API number their options alike.
enum Code {
  no_transpose = 111,
  transpose = 112,
  conjugate_transpose = 113,
  upper = 121,
  lower = 122,
  non_unit = 131,
  unit = 132,
  left = 141,
  right = 142
};
enum class Option { transpose = no_transpose, triangle = upper, diagonal = non_unit, side = left };

struct Array {
  void* data = nullptr;
  Type type = Type::f32;
  bool by_rows = false;  ///< CBLAS's row-major order.
  Batch batch{};
};

inline Array array(const void* data, Type type, Batch batch = {}) {
  return {const_cast<void*>(data), type, false, batch};
}
/// The type only records the width.
inline Array positions(std::int32_t* data) { return {data, Type::i32}; }
inline Array positions(std::int64_t* data) { return {data, Type::f64}; }

struct Arguments;

struct Routine {
  int level;
  bool has_incx;
  bool has_incy;
  bool has_lda;
  /// The native routine checks all else.
  void (*check_options)(const Arguments&);
  void (*run)(const Handle&, const Arguments&);
};

[[noreturn, gnu::cold, gnu::noinline]] inline void refuse_option(const char* name, Index value, Index first,
                                                                 Index last) {
  // Fortran passes a letter that it does not know as its negative.
  if (value <= -' ' && value >= -'~') {
    throw Error(Status::invalid_value,
                std::string(name) + " is '" + static_cast<char>(-value) + "', which is not one of its letters");
  }
  throw Error(Status::invalid_value, std::string(name) + " is " + std::to_string(value) + ", but must be from " +
                                         std::to_string(first) + " to " + std::to_string(last));
}

inline void check_option(Option option, const char* name, Index value) {
  const auto first = static_cast<Index>(option);
  const Index last = first + (option == Option::transpose ? 2 : 1);
  if (value < first || value > last) refuse_option(name, value, first, last);
}

inline void refuse_for_complex(Type type, Index trans, char letter) {
  if (!is_complex(type) || trans != (letter == 'T' ? transpose : conjugate_transpose)) return;
  throw Error(Status::invalid_value,
              std::string("trans is ") + letter + ", which this routine does not take for a complex type");
}

inline Vector vec(const Array& x, Index size, Index inc) { return {x.data, x.type, size, inc, x.batch}; }

inline IndexSlot position_slot(const Array& x, int first) {
  if (x.type == Type::i32) return {static_cast<std::int32_t*>(x.data), first};
  return {static_cast<std::int64_t*>(x.data), first};
}

inline Indices indices(const Array& x) { return {x.data, static_cast<int>(size_of(x.type)), x.batch}; }

using std::max;
using std::min;

inline Matrix full(const Array& a, Index rows, Index cols, Index ld, Form form = {}) {
  if (a.by_rows) std::swap(form.kl, form.ku);
  return {a.data, a.type, rows, cols, ld, a.by_rows, false, form, a.batch};
}
inline Matrix band(const Array& a, Index rows, Index cols, Index kl, Index ku, Index ld) {
  return full(a, rows, cols, ld, {.storage = Storage::banded, .kl = kl, .ku = ku});
}
inline Matrix half_band(const Array& a, Index uplo, Index n, Index k, Index ld) {
  return band(a, n, n, uplo == lower ? k : 0, uplo == upper ? k : 0, ld);
}
inline Matrix packed_triangle(const Array& a, Index n) { return full(a, n, n, n, {.storage = Storage::packed}); }

inline Triangle triangle_of(Index uplo) { return uplo == upper ? Triangle::upper : Triangle::lower; }
inline Operation operation_of(Index trans) { return static_cast<Operation>(trans - no_transpose); }
inline Side side_of(Index side) { return side == left ? Side::left : Side::right; }

inline Matrix sym(Index uplo, Matrix a) { return symmetric(triangle_of(uplo), a); }
/// For a real type this is the same as sym.
inline Matrix herm(Index uplo, Matrix a) { return hermitian(triangle_of(uplo), a); }
inline Matrix tri(Index uplo, Index diag, Matrix a) {
  return triangular(triangle_of(uplo), a, diag == unit ? Diagonal::unit : Diagonal::stored);
}

inline Matrix op(Index trans, Matrix a) {
  if (trans == no_transpose) return a;
  return trans == transpose ? transposed(a) : adjoint(a);
}
inline Index pick(Index trans, Index if_plain, Index if_transposed) {
  return trans == no_transpose ? if_plain : if_transposed;
}
/// A general matrix that is `rows` by `cols` once `trans` is applied.
inline Matrix general_op(Index trans, const Array& a, Index rows, Index cols, Index ld) {
  return {a.data, a.type, rows, cols, ld, (trans != no_transpose) != a.by_rows, trans == conjugate_transpose,
          {},     a.batch};
}

template <class T>
T by_side(Index side, T if_left, T if_right) {
  return side == left ? if_left : if_right;
}

}  // namespace heddle::flat
