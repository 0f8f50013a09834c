#pragma once

#include <array>
#include <atomic>
#include <mutex>

#include "core/backend.hpp"
#include "core/fork_safe_mutex.hpp"

namespace heddle::detail {

/// The most GPUs of one kind.
inline constexpr int most_gpus = 64;

/// One T for each GPU, real or simulated, made at first use and never destroyed.
template <class T>
T& per_device(const Backend& backend) {
  static constinit std::array<std::atomic<T*>, std::size_t{4} * most_gpus> all{};
  const DeviceProperties& device = backend.properties();
  std::atomic<T*>& slot = all.at(static_cast<int>(device.kind) * most_gpus + device.index);
  if (slot == nullptr) {
    auto made = std::make_unique<T>();
    if (T* none = nullptr; slot.compare_exchange_strong(none, made.get())) return *made.release();
  }
  return *slot;
}

}  // namespace heddle::detail
