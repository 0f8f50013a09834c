/// What a problem needs beyond BLAS's rules if its routine is LAPACK's.
#pragma once

#include "catalog/problem.hpp"
#include "oracle/verdict.hpp"

namespace heddle::catalog {

/// Reduces the sizes that LAPACK limits by others, and gives a transpose the letter that LAPACK takes for the type.
void fit_to_lapack(Spec& spec);

/// Turns one item's random operands into what the routine takes: a positive definite matrix, well-conditioned factors,
/// pivots, or reflectors.
void make_solver_inputs(Problem& problem, Index item);

/// Judges the backward error of one item of DeviceOperands::download.
oracle::Verdict judge_solver(const Problem& problem, const std::vector<oracle::Array>& outputs, Index item);

}  // namespace heddle::catalog
