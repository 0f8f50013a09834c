/// Runs the calls on a GPU's stream that have operands in host memory: on the CPU, or on the GPU through copies.
#pragma once

#include "core/settings.hpp"
#include "plan/host/workload.hpp"

namespace heddle::detail {

/// Whether a call below level 3 needs run_on_host_operands. Otherwise the GPU's kernels can use its operands in place.
inline bool needs_host_routing(const Settings& settings, const OperandSpaces& spaces) {
  return spaces.has(MemorySpace::pageable) ||
         (settings.placement == Placement::cpu && spaces.has(MemorySpace::pinned) && !spaces.has(MemorySpace::device));
}

/// A call whose route is not Site::gpu needs run_on_host_operands.
Route route_of(const Settings& settings, const OperandSpaces& spaces, const Level3& call);
Route route_of(const Settings& settings, const OperandSpaces& spaces, const Solver& call);

/// Each returns a name for what ran. A call with a pageable operand is complete by then.
std::string_view run_on_host_operands(const char* routine, const Settings& settings, const OperandSpaces& spaces,
                                      const Step& step);
std::string_view run_on_host_operands(const char* routine, const Settings& settings, const OperandSpaces& spaces,
                                      const Level3& call, const Route& route);
std::string_view run_on_host_operands(const char* routine, const Settings& settings, const OperandSpaces& spaces,
                                      const Solver& call, const Route& route);

}  // namespace heddle::detail
