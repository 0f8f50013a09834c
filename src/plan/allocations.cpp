#include "plan/allocations.hpp"

#include <pthread.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <limits>
#include <map>
#include <mutex>
#include <optional>

#include "core/fail.hpp"
#include "core/process.hpp"
#include "core/spin_lock.hpp"

namespace heddle::detail {
namespace {

// Changes whenever any answer of the registry's might.
std::atomic<std::uint64_t> registry_version{1};

// A reader takes one of these locks and a writer takes all, so that threads seldom meet.
class ReadMostlyLock {
 public:
  SpinLock& for_reader(unsigned reader) { return locks_[reader % locks_.size()]; }
  void lock() {
    for (SpinLock& each : locks_) each.lock();
  }
  void unlock() {
    for (SpinLock& each : locks_) each.unlock();
  }

 private:
  struct alignas(128) Padded : SpinLock {};
  std::array<Padded, 32> locks_;
};

class Registry {
 public:
  Registry() {
    pthread_atfork([] { immortal<Registry>().lock_.lock(); }, [] { immortal<Registry>().lock_.unlock(); }, nullptr);
  }

  void add(const Allocation& allocation) {
    const std::lock_guard guard(lock_);
    by_start_[allocation.start] = allocation;
    ++registry_version;
  }

  std::optional<Allocation> remove(const void* start) {
    const std::lock_guard guard(lock_);
    const auto node = by_start_.extract(static_cast<const std::byte*>(start));
    if (node.empty()) return std::nullopt;
    ++registry_version;
    return node.mapped();
  }

  // The allocation that holds the address; or, with no backend, the gap that does.
  Allocation range_at(const std::byte* address, unsigned reader) {
    const std::lock_guard guard(lock_.for_reader(reader));
    const auto next = by_start_.upper_bound(address);
    const std::byte* gap = nullptr;
    if (next != by_start_.begin()) {
      const Allocation& before = std::prev(next)->second;
      if (before.holds(address)) return before;
      gap = before.start + before.bytes;
    }
    const auto end = next != by_start_.end() ? reinterpret_cast<std::uintptr_t>(next->first)
                                             : std::numeric_limits<std::uintptr_t>::max();
    return {gap, end - reinterpret_cast<std::uintptr_t>(gap)};
  }

 private:
  ReadMostlyLock lock_;
  std::map<const std::byte*, Allocation> by_start_;
};

// A thread's latest answers, so that repeated calls take no lock.
struct Recent {
  std::uint64_t version = 0;
  std::array<Allocation, 8> ranges;
  unsigned oldest = 0;
  unsigned reader = 0;

  [[gnu::noinline]] const Allocation& look_up(const void* data, std::uint64_t now) {
    static std::atomic<unsigned> readers;
    if (version == 0) reader = readers++;
    if (version != now) *this = {now, {}, 0, reader};
    return ranges[oldest++ % ranges.size()] =
               immortal<Registry>().range_at(static_cast<const std::byte*>(data), reader);
  }

  const Allocation& range_at(const void* data) {
    const std::uint64_t now = registry_version;
    if (version == now) {
      for (const Allocation& range : ranges) {
        if (range.holds(data)) return range;
      }
    }
    return look_up(data, now);
  }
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

// With no queue, the memory comes from the backend.
void* obtain(Backend& backend, Queue* queue, std::size_t count, std::size_t size, Memory kind) {
  const char* kind_name = name_of(kind);
  std::ptrdiff_t bytes = 0;
  const bool countable = !__builtin_mul_overflow(count, size, &bytes);
  if (countable && bytes == 0) return nullptr;
  void* data = nullptr;
  if (countable) data = queue != nullptr ? queue->allocate(bytes) : backend.allocate(bytes, kind);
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
  const bool on_host = kind != Memory::device || backend.properties().kind == DeviceKind::cpu;
  immortal<Registry>().add(
      {static_cast<std::byte*>(data), static_cast<std::size_t>(bytes), &backend, kind, on_host, queue != nullptr});
  return data;
}

void release(Queue* queue, void* data) {
  if (data == nullptr) return;
  const std::optional<Allocation> allocation = immortal<Registry>().remove(data);
  if (!allocation) {
    fail(Status::invalid_pointer, "deallocate: ", data, " did not come from heddle::allocate, or is freed already");
  }
  if (queue != nullptr && allocation->in_order && allocation->backend == &queue->backend())
    return queue->deallocate(data);
  if (queue != nullptr) queue->wait();
  allocation->backend->deallocate(data, allocation->kind);
}

}  // namespace

void* allocate(Backend& backend, std::size_t count, std::size_t size, Memory kind) {
  return obtain(backend, nullptr, count, size, kind);
}
void deallocate(void* data) { release(nullptr, data); }

void* allocate_in_order(Queue& queue, std::size_t count, std::size_t size) {
  return obtain(queue.backend(), &queue, count, size, Memory::device);
}
void deallocate_in_order(Queue& queue, void* data) { release(&queue, data); }

const Allocation* allocation_at(const void* data) {
  static thread_local constinit Recent recent;
  const Allocation& range = recent.range_at(data);
  return range.backend != nullptr ? &range : nullptr;
}

}  // namespace heddle::detail
