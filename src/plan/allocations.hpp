/// The memory that heddle has handed out. Knowing it spares a call from asking the driver about its operands.
#pragma once

#include <cstddef>
#include <optional>

#include "core/backend.hpp"

namespace heddle::detail {

struct Allocation {
  const std::byte* start = nullptr;
  std::size_t bytes = 0;
  Backend* backend = nullptr;
  Memory kind = Memory::device;
};

void* allocate(Backend& backend, std::size_t count, std::size_t size, Memory kind);
void deallocate(void* data);

/// The allocation that holds this address, if any does.
std::optional<Allocation> allocation_at(const void* data);

}  // namespace heddle::detail
