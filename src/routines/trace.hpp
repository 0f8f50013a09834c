/// Shows calls to the log and to profilers.
#pragma once

#include <exception>
#include <heddle/view.hpp>
#include <map>
#include <optional>
#include <string_view>

#include "core/log.hpp"
#include "core/operand.hpp"
#include "core/process.hpp"
#include "plan/factor/solver.hpp"

namespace heddle::detail {

/// Profilers name their NVTX library in this variable.
inline bool is_profiled() {
  static const bool profiled = !environment("NVTX_INJECTION64_PATH").empty();
  return profiled;
}

/// It throws if the log cannot be opened.
inline bool is_traced() {
  static const bool traced = logs() || is_profiled();
  return traced;
}

/// A profiler's range, for as long as it lasts.
class Range {
 public:
  explicit Range(const char* name);
  Range(const Range&) = delete;
  Range& operator=(const Range&) = delete;
  ~Range();
};

/// The arguments of a native call, by name, as its checks record them for the log.
struct TracedArguments {
  std::map<std::string_view, ConstMatrix> matrices;
  std::map<std::string_view, ConstVector> vectors;
  std::map<std::string_view, Coefficient> scalars;
  Side side = Side::left;
  std::optional<Solver> solver;
};

struct Trace {
  explicit Trace(const char* routine) : range(routine) {}

  Range range;
  TracedArguments arguments;
  int exceptions = std::uncaught_exceptions();
};

/// The BLAS or LAPACK call that does the same work. Where there is no such routine, it is the nearest.
CallLine line_of(std::string_view routine, const TracedArguments& arguments, Index batch, std::string_view memory);

}  // namespace heddle::detail
