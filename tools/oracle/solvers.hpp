/// Checks the backward errors of LAPACK's routines, in long double. All views are of host memory.
///
/// Each applies both sides of an identity, such as P A = L U, to a few vectors: a dense one that meets every element,
/// and unit ones that single out a column. So the cost is quadratic. Elimination and substitution are judged element by
/// element: |P A - L U| is within the bound of the product |L||U|, and so on.
#pragma once

#include <heddle/lapack.hpp>
#include <span>

#include "oracle/verdict.hpp"

namespace heddle::oracle {

/// They count from 1. With none, no rows were exchanged.
using Pivots = std::span<const Index>;

/// With pivots, it also checks that no multiplier is larger than partial pivoting allows.
Verdict check_getrf(ConstMatrix a, ConstMatrix lu, Pivots pivots, Math math = {});
Verdict check_getrs(Operation op, ConstMatrix lu, Pivots pivots, ConstMatrix b, ConstMatrix x, Math math = {});
Verdict check_getri(ConstMatrix lu, Pivots pivots, ConstMatrix inverse, Math math = {});

/// A, its factor and its inverse are hermitian() views.
Verdict check_potrf(ConstMatrix a, ConstMatrix factor, Math math = {});
Verdict check_potrs(ConstMatrix factor, ConstMatrix b, ConstMatrix x, Math math = {});
Verdict check_potri(ConstMatrix factor, ConstMatrix inverse, Math math = {});

/// A and its inverse are triangular() views.
Verdict check_trtri(ConstMatrix a, ConstMatrix inverse, Math math = {});
Verdict check_trtrs(ConstMatrix a, ConstMatrix b, ConstMatrix x, Math math = {});

/// The rest are judged by norms. It also checks that each reflector is unitary.
Verdict check_geqrf(ConstMatrix a, ConstMatrix qr, ConstVector tau, Math math = {});
Verdict check_orgqr(ConstMatrix reflectors, ConstVector tau, ConstMatrix q, Math math = {});
Verdict check_ormqr(Side side, Operation op, ConstMatrix reflectors, ConstVector tau, ConstMatrix before,
                    ConstMatrix after, Math math = {});
/// Checks the normal equations and the residual's norm, or for an underdetermined system the residual.
Verdict check_gels(Operation op, ConstMatrix a, ConstMatrix before, ConstMatrix after, Math math = {});

}  // namespace heddle::oracle
