/// The memory that heddle has handed out. Knowing it spares a call from asking the driver about its operands.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/backend.hpp"

namespace heddle::detail {

struct Allocation {
  const std::byte* start = nullptr;
  std::size_t bytes = 0;
  Backend* backend = nullptr;
  Memory kind = Memory::device;
  bool on_host = false;   ///< The host may touch it.
  bool in_order = false;  ///< It came from a queue.

  [[nodiscard]] bool holds(const void* data) const {
    return reinterpret_cast<std::uintptr_t>(data) - reinterpret_cast<std::uintptr_t>(start) < bytes;
  }
};

void* allocate(Backend& backend, std::size_t count, std::size_t size, Memory kind);
void deallocate(void* data);

/// As those, for device memory, in a queue's order.
void* allocate_in_order(Queue& queue, std::size_t count, std::size_t size);
void deallocate_in_order(Queue& queue, void* data);

/// The allocation that holds this address, or null. The answer lasts until this thread next asks.
const Allocation* allocation_at(const void* data);

}  // namespace heddle::detail
