#include "plan/allocations.hpp"

#include <pthread.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <limits>
#include <map>
#include <mutex>

#include "core/fail.hpp"
#include "core/process.hpp"

namespace heddle::detail {
namespace {

// The addresses from `first` up to `end`: one allocation, or the gap between two.
struct Range {
  std::uintptr_t first = 0;
  std::uintptr_t end = 0;
  std::optional<Allocation> allocation;
};

class Registry {
 public:
  Registry() {
    pthread_atfork([] { immortal<Registry>().mutex_.lock(); }, [] { immortal<Registry>().mutex_.unlock(); },
                   [] { immortal<Registry>().mutex_.unlock(); });
  }

  void add(const Allocation& allocation) {
    const std::lock_guard lock(mutex_);
    by_start_[reinterpret_cast<std::uintptr_t>(allocation.start)] = allocation;
    ++version_;
  }

  std::optional<Allocation> remove(const void* start) {
    const std::lock_guard lock(mutex_);
    const auto node = by_start_.extract(reinterpret_cast<std::uintptr_t>(start));
    if (node.empty()) return std::nullopt;
    ++version_;
    return node.mapped();
  }

  Range range_at(std::uintptr_t address) {
    const std::lock_guard lock(mutex_);
    const auto next = by_start_.upper_bound(address);
    const std::uintptr_t gap_end = next != by_start_.end() ? next->first : std::numeric_limits<std::uintptr_t>::max();
    if (next == by_start_.begin()) return {0, gap_end, std::nullopt};
    const auto& [first, allocation] = *std::prev(next);
    const std::uintptr_t end = first + allocation.bytes;
    return address < end ? Range{first, end, allocation} : Range{end, gap_end, std::nullopt};
  }

  // Changes whenever any answer of range_at might.
  [[nodiscard]] std::uint64_t version() const { return version_; }

 private:
  std::mutex mutex_;
  std::map<std::uintptr_t, Allocation> by_start_;
  std::atomic<std::uint64_t> version_{1};
};

// A thread's latest answers, so that repeated calls take no lock.
struct Recent {
  std::uint64_t version = 0;
  std::array<Range, 8> ranges;
  std::size_t oldest = 0;
};

const char* name_of(Memory kind) {
  switch (kind) {
    case Memory::device: return "device";
    case Memory::pinned: return "pinned";
    case Memory::shared: return "shared";
  }
  fail(Status::invalid_value, "allocate: the kind of memory is ", static_cast<int>(kind),
       "; use Memory::device, pinned or shared");
}

}  // namespace

void* allocate(Backend& backend, std::size_t count, std::size_t size, Memory kind) {
  const char* kind_name = name_of(kind);
  std::ptrdiff_t bytes = 0;
  const bool countable = !__builtin_mul_overflow(count, size, &bytes);
  if (countable && bytes == 0) return nullptr;
  void* data = countable ? backend.allocate(bytes, kind) : nullptr;
  if (data == nullptr) {
    const DeviceProperties& device = backend.properties();
    const std::string room = kind == Memory::device || device.kind == DeviceKind::cpu
                                 ? text(", which has ", readable_bytes(static_cast<double>(backend.free_bytes())),
                                        " free of ", readable_bytes(static_cast<double>(device.memory_bytes)))
                                 : "";
    fail(Status::out_of_memory, "out of memory: cannot allocate ",
         readable_bytes(static_cast<double>(count) * static_cast<double>(size)), " of ", kind_name, " memory on ",
         device.name, room);
  }
  immortal<Registry>().add({static_cast<std::byte*>(data), static_cast<std::size_t>(bytes), &backend, kind});
  return data;
}

void deallocate(void* data) {
  if (data == nullptr) return;
  const std::optional<Allocation> allocation = immortal<Registry>().remove(data);
  if (!allocation) {
    fail(Status::invalid_pointer, "deallocate: ", data, " did not come from heddle::allocate, or is freed already");
  }
  allocation->backend->deallocate(data, allocation->kind);
}

std::optional<Allocation> allocation_at(const void* data) {
  static thread_local Recent recent;
  auto& registry = immortal<Registry>();
  if (const std::uint64_t version = registry.version(); recent.version != version) recent = {version, {}, 0};
  const auto address = reinterpret_cast<std::uintptr_t>(data);
  for (const Range& range : recent.ranges) {
    if (range.first <= address && address < range.end) return range.allocation;
  }
  Range& slot = recent.ranges[recent.oldest++ % recent.ranges.size()];
  slot = registry.range_at(address);
  return slot.allocation;
}

}  // namespace heddle::detail
