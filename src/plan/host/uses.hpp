/// Lists the arrays that a solver, or a step below level 3, reads and writes, for the code that stages them.
#pragma once

#include <vector>

#include "plan/factor/solver.hpp"
#include "plan/host/operand_spaces.hpp"

namespace heddle::detail {

struct Use {
  Operand* operand;
  bool read;
  bool written;
};

struct Uses {
  Index batch = 1;
  std::vector<Use> arrays;
};

/// Those that are pageable and not empty. They point into `step`.
Uses pageable_uses(Step& step, const OperandSpaces& spaces);

/// Those that are not empty. They point into `call`.
std::vector<Use> uses_of(Solver& call);

}  // namespace heddle::detail
