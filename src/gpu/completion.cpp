#include "gpu/completion.hpp"

#include <array>
#include <chrono>
#include <mutex>

#include "core/fork_safe_mutex.hpp"
#include "core/spin_lock.hpp"
#include "gpu/runtime.hpp"

namespace heddle::detail::gpu {
namespace {

struct alignas(128) Flag {
  std::uint64_t value;
};

struct Slots {
  struct Use {
    bool held = false;
    std::uint64_t issued = 0;
  };

  ForkSafeMutex mutex;
  Flag* flags = nullptr;
  std::array<Use, Completion::slots> uses;

  // A queue may be destroyed before its last kernel has written the flag.
  [[nodiscard]] bool is_free(int slot) const {
    return !uses[slot].held && std::atomic_ref(flags[slot].value).load() >= uses[slot].issued;
  }
};

}  // namespace

CompletionFlag::~CompletionFlag() {
  if (flag_ == nullptr) return;
  auto& slots = immortal<Slots>();
  const std::lock_guard lock(slots.mutex);
  slots.uses[slot_] = {false, issued_};
}

Completion CompletionFlag::next() {
  if (flag_ == nullptr) {
    auto& slots = immortal<Slots>();
    const std::lock_guard lock(slots.mutex);
    if (slots.flags == nullptr)
      slots.flags = static_cast<Flag*>(allocate_persistent_pinned(Completion::slots * sizeof(Flag)));
    for (slot_ = 0; !slots.is_free(slot_);) {
      if (++slot_ == Completion::slots) return {};
    }
    slots.uses[slot_].held = true;
    issued_ = slots.uses[slot_].issued;
    flag_ = &slots.flags[slot_].value;
  }
  return {flag_, ++issued_, slot_};
}

bool CompletionFlag::spin_until(std::uint64_t value) const {
  const auto limit = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
  while (!reached(value)) {
    if (std::chrono::steady_clock::now() > limit) return false;
    relax();
  }
  return true;
}

}  // namespace heddle::detail::gpu
