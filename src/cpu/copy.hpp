#pragma once

#include <atomic>

#include "core/operand.hpp"

namespace heddle::detail::cpu {

/// Whether a large copy goes through the cache. That suits a staging slot, which is read at once. Otherwise each line
/// would first be read from memory, only to be overwritten.
enum class Stores : bool { cached, streaming };

/// Copies the stored elements between two views that differ only in address and column stride, on several threads if
/// that pays. Each has adjacent rows, in any storage. It clears `finite`, if given, on meeting an Inf or a NaN.
void copy_stored(const Operand& to, const Operand& from, std::atomic<bool>* finite = nullptr,
                 Stores stores = Stores::cached);

}  // namespace heddle::detail::cpu
