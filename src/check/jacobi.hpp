#pragma once

#include "core/decomposition.hpp"

namespace heddle::detail::check {

/// The most rows that `decompose` takes, since it is slow.
inline constexpr Index jacobi_rows = 256;

/// Stands in for a vendor's solver, by one-sided Jacobi rotations on host memory. Like that solver's, its vectors
/// differ from LAPACK's in sign.
void decompose(const Decomposition& step);

}  // namespace heddle::detail::check
