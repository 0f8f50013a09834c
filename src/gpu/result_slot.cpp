#include "gpu/result_slot.hpp"

#include <mutex>
#include <vector>

#include "core/process.hpp"
#include "gpu/runtime.hpp"

namespace heddle::detail::gpu {
namespace {

constexpr std::size_t slots_at_once = 256;

struct Slots {
  std::mutex mutex;
  std::size_t made = 0;
  std::vector<std::byte*> unused;
};

}  // namespace

ResultSlot::ResultSlot() {
  auto& slots = immortal<Slots>();
  const std::lock_guard lock(slots.mutex);
  if (slots.unused.empty()) {
    // With capacity for every slot, the destructor's push_back cannot throw.
    slots.unused.reserve(slots.made += slots_at_once);
    void* memory = allocate_persistent_pinned(slots_at_once * bytes);
    for (std::size_t slot = 0; slot < slots_at_once; ++slot)
      slots.unused.push_back(static_cast<std::byte*>(memory) + slot * bytes);
  }
  data_ = slots.unused.back();
  slots.unused.pop_back();
}

ResultSlot::~ResultSlot() {
  auto& slots = immortal<Slots>();
  const std::lock_guard lock(slots.mutex);
  slots.unused.push_back(data_);
}

}  // namespace heddle::detail::gpu
