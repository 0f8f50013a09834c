/// Where a call's memory lies, as its device sees it.
#pragma once

#include <cstddef>

#include "core/backend.hpp"

namespace heddle::detail {

/// Some bytes that a call uses, and what an error should call them.
struct Region {
  const char* routine;
  const char* argument;
  const void* start;
  std::size_t bytes;
};

/// Throws if the region starts in one of heddle's allocations and runs past its end.
Place locate(Backend& backend, const Region& region);

/// As locate, and throws unless the device's kernels can use the region. Returns whether heddle allocated it on this
/// device. With `trusted`, memory that heddle did not allocate passes with no question to the driver.
bool require_reachable(Backend& backend, const Region& region, bool trusted = false);

}  // namespace heddle::detail
