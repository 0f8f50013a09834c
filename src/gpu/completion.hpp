/// A small kernel can signal its own completion by writing a flag in host memory, which is faster than asking the
/// runtime.
#pragma once

#include <atomic>
#include <cstdint>

#include "gpu/target.hpp"

namespace heddle::detail::gpu {

/// One queue's flag, from a pool of Completion::slots.
class CompletionFlag {
 public:
  CompletionFlag() = default;
  CompletionFlag(const CompletionFlag&) = delete;
  CompletionFlag& operator=(const CompletionFlag&) = delete;
  ~CompletionFlag();

  /// What the next kernel is to signal; its flag is null if none is free. It is called inside a Context::Scope.
  Completion next();

  /// Whether the kernel that was given `value`, or a later one, has signalled.
  [[nodiscard]] bool reached(std::uint64_t value) const {
    return std::atomic_ref(*flag_).load(std::memory_order_acquire) >= value;
  }
  /// As reached, but it spins for about as long as a small kernel can take on a busy GPU.
  [[nodiscard]] bool spin_until(std::uint64_t value) const;

 private:
  std::uint64_t* flag_ = nullptr;
  int slot_ = 0;
  std::uint64_t issued_ = 0;
};

}  // namespace heddle::detail::gpu
