/// The registry of heddle's own allocations. It saves a call from asking the driver about its operands.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "core/backend.hpp"

namespace heddle::detail {

struct Allocation {
  const std::byte* start = nullptr;
  std::size_t bytes = 0;
  Backend* backend = nullptr;
  Memory kind = Memory::device;
  bool on_host = false;   ///< The host may touch it.
  bool in_order = false;  ///< It is a stream-ordered allocation.

  [[nodiscard]] bool holds(const void* data) const { return offset_of(data) < bytes; }
  /// The bytes from an address that it holds to its end.
  [[nodiscard]] std::size_t room_at(const void* data) const { return bytes - offset_of(data); }

 private:
  [[nodiscard]] std::size_t offset_of(const void* data) const {
    return reinterpret_cast<std::uintptr_t>(data) - reinterpret_cast<std::uintptr_t>(start);
  }
};

void* allocate(Backend& backend, std::size_t count, std::size_t size, Memory kind);
void deallocate(void* data);

/// Stream-ordered allocation of device memory.
void* allocate_in_order(Queue& queue, std::size_t count, std::size_t size);
void deallocate_in_order(Queue& queue, void* data);

/// A thread's cache of recent look-ups, so that repeated calls take no lock.
class RecentAllocations {
 public:
  /// The allocation that holds the address; or, with a null backend, the gap that does. The reference is valid until
  /// the next look-up. Operands tend to lie where the last call's did, so each operand has its own `hint`, below 6.
  const Allocation& range_at(const void* data, unsigned hint = 0) {
    const Allocation& likely = *hints_[hint];
    return likely.holds(data) ? likely : *(hints_[hint] = &look_up(data, by_start_[hint]));
  }

 private:
  friend RecentAllocations& recent_allocations();
  const Allocation& look_up(const void* data, Allocation& room);

  std::uint64_t version_ = 0;
  std::array<Allocation, 8> ranges_;
  std::array<Allocation, 6> by_start_;
  std::array<const Allocation*, 6> hints_{};
  unsigned oldest_ = 0;
  unsigned reader_ = 0;
};

/// This thread's cache, cleared if the registry has changed.
RecentAllocations& recent_allocations();

/// As allocation_at, but slower, and with the allocation's kind.
std::optional<Allocation> whole_allocation_at(const void* data);

/// The allocation that holds this address, or null. It lasts until this thread next asks.
inline const Allocation* allocation_at(const void* data) {
  const Allocation& range = recent_allocations().range_at(data);
  return range.backend != nullptr ? &range : nullptr;
}

}  // namespace heddle::detail
