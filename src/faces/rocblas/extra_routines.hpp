/// What rocBLAS and rocSOLVER have beyond heddle's routines, built of those. api/rocblas_table.py calls these.
#pragma once

#include <heddle/blas.hpp>
#include <heddle/lapack.hpp>

namespace heddle {

constexpr bool is_16_bit(Type type) { return type == Type::f16 || type == Type::bf16; }

// These take the 16-bit types too.
void dot_in_any_type(const Handle& handle, ConstVector x, ConstVector y, Vector result);
void dotc_in_any_type(const Handle& handle, ConstVector x, ConstVector y, Vector result);
void nrm2_in_any_type(const Handle& handle, ConstVector x, Vector result);
void rot_in_any_type(const Handle& handle, Vector x, Vector y, Scalar c, Scalar s);

/// All of `inverse` is written.
void invert_triangle(const Handle& handle, ConstMatrix a, Matrix inverse);
void getri_out_of_place(const Handle& handle, ConstMatrix lu, ConstIndices pivots, Matrix inverse, Indices info);

/// The eigenvalues of a Hermitian view, ascending, and if asked its eigenvectors, which replace it. The host waits.
void syev(const Handle& handle, Matrix a, bool wants_vectors, Vector values, i32* info);

}  // namespace heddle
