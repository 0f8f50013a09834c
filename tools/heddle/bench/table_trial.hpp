#pragma once

#include <functional>
#include <heddle/handle.hpp>

#include "bench/case.hpp"
#include "bench/trial.hpp"

namespace heddle::command {

/// Checks a call of any routine in the table, and returns what sets up its trials. A peer that lacks the routine is
/// left out. Results are checked against the host BLAS in double precision.
std::function<Trials()> prepare_from_table(const catalog::Spec& spec, const Handle& handle,
                                           const std::string& peer_name, int threads);

}  // namespace heddle::command
