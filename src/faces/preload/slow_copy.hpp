#pragma once

#include <algorithm>
#include <cstdint>

namespace heddle::preload {

/// Whether a strided copy is long, and finds none of its elements in a core's cache even if the call before it read
/// their neighbours. A stride that has a large power of two as a factor uses only a few of the cache's sets.
constexpr bool is_slow_copy(std::int64_t n, std::int64_t incx, std::int64_t incy, std::int64_t element_bytes) {
  constexpr std::int64_t least_length = 2048;
  constexpr std::int64_t line_bytes = 64;
  constexpr std::int64_t cache_bytes = 2 << 20;
  if (n < least_length || std::min(incx, incy) != 1) return false;
  const std::int64_t stride = std::max(incx, incy);
  if (stride < line_bytes) return false;
  return n > cache_bytes / std::max(line_bytes, std::min(stride & -stride, cache_bytes) * element_bytes);
}

}  // namespace heddle::preload
