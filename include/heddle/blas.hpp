/// The routines. Each checks its arguments, joins the order of the handle's stream, and may return before it has run.
///
/// - Views say how a matrix is stored, so one function stands for several BLAS names.
/// - Batched views make a batched call. An input that is not batched serves every item.
/// - An output is not read where beta is 0, nor are the inputs that an alpha of 0 multiplies.
/// - An output must not overlap an input, except where a routine says so.
/// - All take f32, f64, c32 and c64. Those marked "any type" take the rest too: f16 and bf16 are computed in f32 and
///   rounded once, and integer arithmetic wraps.
#pragma once

#include <heddle/export.hpp>
#include <heddle/handle.hpp>
#include <heddle/scalar.hpp>
#include <heddle/view.hpp>
#include <span>
#include <string_view>

namespace heddle {

// Level 1

/// x = alpha x, in any type. A real alpha scales the two parts of a complex x separately.
HEDDLE_API void scal(const Handle& handle, Scalar alpha, Vector x);
/// y = x, bit for bit, in any type.
HEDDLE_API void copy(const Handle& handle, ConstVector x, Vector y);
/// y = alpha x + y, in any type. x may be y. If alpha is 0, neither is touched.
HEDDLE_API void axpy(const Handle& handle, Scalar alpha, ConstVector x, Vector y);
/// y = alpha x + beta y, in any type.
HEDDLE_API void axpby(const Handle& handle, Scalar alpha, ConstVector x, Scalar beta, Vector y);
/// Exchanges x and y.
HEDDLE_API void swap(const Handle& handle, Vector x, Vector y);

/// The sum of x y, and of conj(x) y. An f32 sum may be given as f64, which is BLAS's dsdot.
HEDDLE_API void dot(const Handle& handle, ConstVector x, ConstVector y, Slot result);
HEDDLE_API void dotc(const Handle& handle, ConstVector x, ConstVector y, Slot result);
/// start + the sum of x y, rounded once.
HEDDLE_API void sdsdot(const Handle& handle, Scalar start, ConstVector x, ConstVector y, Slot result);
/// The 2-norm, with no overflow or underflow on the way.
HEDDLE_API void nrm2(const Handle& handle, ConstVector x, Slot result);
/// The sum of |re| + |im|.
HEDDLE_API void asum(const Handle& handle, ConstVector x, Slot result);
/// The first element of largest, and of smallest, |re| + |im|. A NaN wins only in first place.
HEDDLE_API void iamax(const Handle& handle, ConstVector x, IndexSlot result);
HEDDLE_API void iamin(const Handle& handle, ConstVector x, IndexSlot result);

/// (x, y) = (c x + s y, c y - conj(s) x), for a real c.
HEDDLE_API void rot(const Handle& handle, Vector x, Vector y, Scalar c, Scalar s);
/// Finds the rotation that takes (a, b) to (r, 0), and leaves r in a. A real b gets BLAS's z.
HEDDLE_API void rotg(const Handle& handle, Slot a, Slot b, Slot c, Slot s);
/// Applies, and finds, a modified rotation of real vectors. `param` is BLAS's five values. The pointer mode says where
/// it is, except that rotm always reads a batch of them on the device.
HEDDLE_API void rotm(const Handle& handle, Vector x, Vector y, ConstVector param);
HEDDLE_API void rotmg(const Handle& handle, Slot d1, Slot d2, Slot x1, ConstVector y1, Vector param);
/// The same on plain pointers, which in host pointer mode is several times quicker.
HEDDLE_API void rotg(const Handle& handle, f32* a, f32* b, f32* c, f32* s);
HEDDLE_API void rotg(const Handle& handle, f64* a, f64* b, f64* c, f64* s);
HEDDLE_API void rotg(const Handle& handle, c32* a, c32* b, f32* c, c32* s);
HEDDLE_API void rotg(const Handle& handle, c64* a, c64* b, f64* c, c64* s);
HEDDLE_API void rotmg(const Handle& handle, f32* d1, f32* d2, f32* x1, const f32* y1, f32* param);
HEDDLE_API void rotmg(const Handle& handle, f64* d1, f64* d2, f64* x1, const f64* y1, f64* param);

// Level 2. A may be in full, banded or packed storage.

/// y = alpha A x + beta y, for an A of any structure: gemv, gbmv, symv, sbmv, spmv, hemv, hbmv and hpmv.
/// If A is empty, y is left alone.
HEDDLE_API void gemv(const Handle& handle, Scalar alpha, ConstMatrix a, ConstVector x, Scalar beta, Vector y);
/// x = A x, for a triangular A: trmv, tbmv and tpmv.
HEDDLE_API void trmv(const Handle& handle, ConstMatrix a, Vector x);
/// Solves A x = b in place, for a triangular A: trsv, tbsv and tpsv.
HEDDLE_API void trsv(const Handle& handle, ConstMatrix a, Vector x);

/// A += alpha x y^T, and A += alpha x y^H.
HEDDLE_API void ger(const Handle& handle, Scalar alpha, ConstVector x, ConstVector y, Matrix a);
HEDDLE_API void gerc(const Handle& handle, Scalar alpha, ConstVector x, ConstVector y, Matrix a);
/// A += alpha x x^T for a symmetric A, or alpha x x^H for a Hermitian A and a real alpha: syr, spr, her and hpr.
HEDDLE_API void syr(const Handle& handle, Scalar alpha, ConstVector x, Matrix a);
/// A += alpha x y^T + alpha y x^T, or alpha x y^H + conj(alpha) y x^H: syr2, spr2, her2 and hpr2.
HEDDLE_API void syr2(const Handle& handle, Scalar alpha, ConstVector x, ConstVector y, Matrix a);

// Level 3. Matrices are in full storage.

/// C = alpha A B + beta C, in any type. A and B have one type, and C has it too, except that i8 gives i32, and f16 and
/// bf16 may give f32. A or B may be symmetric or Hermitian, which is symm and hemm. If C has a structure, only its
/// stored triangle is computed, which is gemmt.
HEDDLE_API void gemm(const Handle& handle, Scalar alpha, ConstMatrix a, ConstMatrix b, Scalar beta, Matrix c);
/// D = alpha A B + beta C, for a general C that is only read.
HEDDLE_API void gemm(const Handle& handle, Scalar alpha, ConstMatrix a, ConstMatrix b, Scalar beta, ConstMatrix c,
                     Matrix d);
/// The arguments of one gemm.
struct GemmItem {
  Scalar alpha;
  ConstMatrix a;
  ConstMatrix b;
  Scalar beta;
  Matrix c;
};
/// As a gemm call for each item in turn, so items may differ in everything, and may share an output. All are checked
/// before any runs. Small ones are merged on any stream and any memory, and all are on the stream when it returns.
HEDDLE_API void gemm_grouped(const Handle& handle, std::span<const GemmItem> items);
/// C = alpha A A^T + beta C for a symmetric C, or with A^H and real scalars for a Hermitian C: syrk and herk.
HEDDLE_API void syrk(const Handle& handle, Scalar alpha, ConstMatrix a, Scalar beta, Matrix c);
/// C = alpha A B^T + alpha B A^T + beta C, or alpha A B^H + conj(alpha) B A^H + beta C: syr2k and her2k.
HEDDLE_API void syr2k(const Handle& handle, Scalar alpha, ConstMatrix a, ConstMatrix b, Scalar beta, Matrix c);
/// C = alpha A B, or alpha B A, for a triangular A. C may be B.
HEDDLE_API void trmm(const Handle& handle, Side side, Scalar alpha, ConstMatrix a, ConstMatrix b, Matrix c);
/// Solves A X = alpha B, or X A = alpha B, for a triangular A. X replaces B.
HEDDLE_API void trsm(const Handle& handle, Side side, Scalar alpha, ConstMatrix a, Matrix b);

/// C = alpha A + beta B, in any type. C may be A or B, where that is laid out as C is.
HEDDLE_API void geam(const Handle& handle, Scalar alpha, ConstMatrix a, Scalar beta, ConstMatrix b, Matrix c);
/// C = diag(x) A, or A diag(x), in any type. C may be A.
HEDDLE_API void dgmm(const Handle& handle, Side side, ConstMatrix a, ConstVector x, Matrix c);

/// The main kernel behind this thread's latest routine, or "none" if it had nothing to do. For people to read: the
/// names change as kernels do.
HEDDLE_API std::string_view last_kernel();

}  // namespace heddle
