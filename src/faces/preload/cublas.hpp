/// The body of every function of the cuBLAS and cuSOLVER interposer.
#pragma once

#include <cstddef>

#include "faces/preload/binding.hpp"
#include "faces/preload/loader.hpp"
#include "faces/preload/settings.hpp"

namespace heddle::preload {

/// `described` holds the same values as `arguments`, by name.
template <class Described, class... Arguments>
[[gnu::noinline]] int enter(Symbol& symbol, const void* caller, const Described& described, Arguments... arguments) {
  const Binding& binding = bind(symbol, caller);
  if (binding.target == nullptr) fail_to_find(symbol);
  int status = 0;
  auto forward = [&](void* target) { status = reinterpret_cast<int (*)(Arguments...)>(target)(arguments...); };
  const bool is_on = settings.is_on();
  const CublasCall<Described> call{symbol.name, binding, described, status, forward_by(forward), settings.counters};
  if (!is_on || call_libheddle(Described::entry_point, call) == declined) forward(binding.target);
  return status;
}

}  // namespace heddle::preload
