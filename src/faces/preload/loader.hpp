#pragma once

#include "faces/preload/protocol.hpp"

namespace heddle::preload {

/// Loads libheddle, and finds a function in it. If it cannot, it warns once and gives null.
void* find_entry_point(const char* name);

/// Calls one of libheddle's functions; without it, the call is declined.
template <class... Arguments>
int call_libheddle(const char* name, Arguments&... arguments) {
  static constinit std::atomic<void*> known{nullptr};
  void* entry_point = known.load(std::memory_order_acquire);
  if (entry_point == nullptr) known = entry_point = find_entry_point(name);
  return entry_point != nullptr ? reinterpret_cast<int (*)(Arguments&...)>(entry_point)(arguments...) : declined;
}

}  // namespace heddle::preload
