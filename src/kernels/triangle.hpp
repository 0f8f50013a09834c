#pragma once

#include "core/operand.hpp"

namespace heddle::detail {

/// Kernels treat every triangle as a lower one, by reversing an upper one's rows and columns. This gives the stored
/// row or column for their i.
HEDDLE_HD Index as_lower(const Operand& a, int i) { return a.band.above == 0 ? i : a.rows - 1 - i; }

}  // namespace heddle::detail
