/// The memory of all check devices. An address of device memory is one that the host faults on, and its bytes live
/// elsewhere.
#pragma once

#include <cstddef>

namespace heddle::detail::check {

/// Null if the host is out of memory. Its bytes start as NaN, unless it is very large.
void* create_memory(std::size_t bytes, bool on_host);
/// Returns how many bytes of device memory that was.
std::size_t destroy_memory(void* data);

/// Where the bytes at an address live.
struct Backing {
  std::byte* data = nullptr;  ///< Null if the address is in no allocation.
  std::size_t before = 0;     ///< Bytes of its allocation on each side of the address.
  std::size_t after = 0;
};
Backing backing_of(const void* address);

}  // namespace heddle::detail::check
