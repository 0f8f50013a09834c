/// The memory of all check devices. A device address is an inaccessible mapping, so the host faults on it. Its bytes
/// are stored in a separate host allocation, until it is watched.
#pragma once

#include <cstddef>

namespace heddle::detail::check {

/// Null if the host is out of memory. Its bytes start as NaN, unless it is very large.
void* create_memory(std::size_t bytes, bool on_host);
/// Returns the number of device bytes freed, which is 0 for pinned and shared memory.
std::size_t destroy_memory(void* data);

/// Adds the program's own memory, unless its start is known already. destroy_memory forgets it.
bool register_memory(void* data, std::size_t bytes);
[[nodiscard]] bool is_registered(const void* address);

/// Each makes allocations watched: see watched_memory.hpp.
void watch_memory(void* data);
void watch_device_memory();

/// Where the bytes at an address live.
struct Backing {
  std::byte* data = nullptr;  ///< Null if the address is in no allocation.
  std::size_t before = 0;     ///< Bytes of its allocation on each side of the address.
  std::size_t after = 0;
};
Backing backing_of(const void* address);

}  // namespace heddle::detail::check
