#pragma once

#include "core/operand.hpp"

namespace heddle::detail::cpu {

/// Copies the stored elements between two views that differ only in address and column stride, on several threads if
/// that pays. Each has adjacent rows, in any storage.
void copy_stored(const Operand& to, const Operand& from);

}  // namespace heddle::detail::cpu
