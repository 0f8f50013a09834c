/// The routines. Each checks its arguments, joins the order of the handle's stream, and may return before it has run.
/// f16 and bf16 are computed in f32 and rounded once. Integer arithmetic wraps.
#pragma once

#include <heddle/export.hpp>
#include <heddle/handle.hpp>
#include <heddle/scalar.hpp>
#include <heddle/view.hpp>
#include <string_view>

namespace heddle {

/// C = alpha A B + beta C. All three have one type, except that i8 operands give an i32 result.
/// C must not overlap A or B. If beta is 0, C is not read. If alpha is 0, A and B are not read.
HEDDLE_API void gemm(const Handle& handle, Scalar alpha, ConstMatrix a, ConstMatrix b, Scalar beta, Matrix c);

/// x = alpha x. A real alpha scales the two parts of a complex x separately.
HEDDLE_API void scal(const Handle& handle, Scalar alpha, Vector x);

/// y = x, bit for bit.
HEDDLE_API void copy(const Handle& handle, ConstVector x, Vector y);

/// y = alpha x + y. If alpha is 0, neither vector is touched.
HEDDLE_API void axpy(const Handle& handle, Scalar alpha, ConstVector x, Vector y);

/// The kernel behind this thread's latest routine, or "none" if it had nothing to do. For people to read: the names
/// change as kernels do.
HEDDLE_API std::string_view last_kernel();

}  // namespace heddle
