/// Runs a solver whose host operands do not fit on the GPU.
#pragma once

#include <functional>

#include "plan/host/workload.hpp"

namespace heddle::detail {

/// How the parts of such a call reach a GPU. Each function returns false, with nothing written, if it cannot take one.
struct OutOfCoreGpu {
  Machine machine;
  Placement placement;
  std::function<bool(const Solver&, const OperandSpaces&)> stage;
  std::function<bool(const Level3&, const OperandSpaces&)> tile;
};

/// The recursion runs on the host. It halves until a panel fits, which is then staged whole, and its products and
/// triangular solves go through the tiler. The CPU does the steps that are small, or that the GPU declines.
/// The call is one item, and all its arrays count as pageable.
void run_out_of_core(const Solver& call, const OutOfCoreGpu& gpu);

}  // namespace heddle::detail
