#pragma once

#include "faces/preload/protocol.hpp"

namespace heddle::preload {

/// Loads libheddle, and finds a function in it. If it cannot, it warns once and gives null.
void* find_server(const char* name);

/// Calls one of libheddle's functions; without it, the call is declined.
template <class Call>
int ask_server(const char* name, const Call& call) {
  static constinit std::atomic<void*> known{nullptr};
  void* server = known.load(std::memory_order_acquire);
  if (server == nullptr) known = server = find_server(name);
  return server != nullptr ? reinterpret_cast<int (*)(const Call&)>(server)(call) : declined;
}

}  // namespace heddle::preload
