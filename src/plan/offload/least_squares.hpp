#pragma once

#include "plan/offload/spectrum.hpp"

namespace heddle::detail {

/// Replaces B as gelsd does, given A's SVD, and returns A's rank. B has as many rows as A's longer side. It throws,
/// with nothing written, if it lacks memory or if rounding could change the rank.
Index solve_least_squares(const Spectrum& svd, double rcond, const Operand& b);

}  // namespace heddle::detail
