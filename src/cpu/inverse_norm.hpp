#pragma once

#include "core/operand.hpp"

namespace heddle::detail::cpu {

/// Estimates the 1-norm of the inverse of a product of two triangles, from below. It is the method of Hager and Higham,
/// as in LAPACK. The solves are not scaled, and the result is not finite if one overflows. It does not depend on the
/// number of threads. `image` has a place for each row, and gets the inverse times the vector that gave the estimate.
double inverse_norm(const Operand& left, const Operand& right, void* image, int threads);

}  // namespace heddle::detail::cpu
