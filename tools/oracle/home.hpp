#pragma once

#include <heddle/memory.hpp>

namespace heddle::oracle {

/// Where a test puts an operand of a GPU's call.
enum class Home { device, pinned, pageable };

inline Buffer<std::byte> buffer_in(Home home, Device device, std::size_t bytes) {
  return {home == Home::pageable ? Device::cpu() : device, bytes,
          home == Home::pinned ? Memory::pinned : Memory::device};
}

}  // namespace heddle::oracle
