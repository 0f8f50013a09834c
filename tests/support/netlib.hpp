/// Random calls of the table's routines, and the library that judges them.
#pragma once

#include "catalog/placed.hpp"
#include "support/on_device.hpp"

namespace heddle::test {

/// Netlib's reference BLAS, from dlopen. Null if it is not installed.
void* netlib();

std::vector<std::pair<const catalog::Entry*, catalog::Variant>> routines_of(int level);

/// Sizes are from `least` up to `limit`.
catalog::Spec random_spec(const catalog::Entry& entry, catalog::Variant variant, std::uint64_t seed, Index least,
                          Index limit);

}  // namespace heddle::test
