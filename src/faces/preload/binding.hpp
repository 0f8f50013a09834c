/// Finds the function that a program would have called without heddle.
#pragma once

#include "faces/preload/protocol.hpp"

/// Marks a function that interposes one of another library.
#define HEDDLE_INTERPOSED extern "C" [[gnu::visibility("default")]]
#define HEDDLE_CALLER __builtin_return_address(0)

namespace heddle::preload {

const Binding& add_binding(Symbol& symbol, const void* caller);

/// Libraries that were loaded locally, as Python's are, may each have a BLAS of their own. So the answer depends on the
/// caller's address.
inline const Binding& bind(Symbol& symbol, const void* caller) {
  for (const Binding* known = symbol.bindings.load(std::memory_order_acquire); known != nullptr; known = known->next) {
    if (reinterpret_cast<std::uintptr_t>(caller) - known->begin < known->bytes) return *known;
  }
  return add_binding(symbol, caller);
}

/// Ends the process as the dynamic linker would, since nothing can do the call.
[[noreturn]] void fail_to_find(const Symbol& symbol);

}  // namespace heddle::preload
