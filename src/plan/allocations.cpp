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
#include "plan/start_table.hpp"

namespace heddle::detail {
namespace {

// A sequence lock: it changes with every allocation and free, and is odd during the change.
std::atomic<std::uint64_t> registry_version{2};
constinit StartTable starts{};

// A reader takes one of these locks and a writer takes all, so that readers seldom contend.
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
    starts.add(allocation);
    ++registry_version;
  }

  std::optional<Allocation> remove(const void* start) {
    const std::lock_guard guard(lock_);
    const auto node = by_start_.extract(static_cast<const std::byte*>(start));
    if (node.empty()) return std::nullopt;
    ++registry_version;
    starts.remove(start);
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

std::optional<Allocation> whole_allocation_at(const void* data) {
  const Allocation range = immortal<Registry>().range_at(static_cast<const std::byte*>(data), 0);
  return range.backend != nullptr ? std::optional(range) : std::nullopt;
}

void* allocate(Backend& backend, std::size_t count, std::size_t size, Memory kind) {
  return obtain(backend, nullptr, count, size, kind);
}
void deallocate(void* data) { release(nullptr, data); }

void* allocate_in_order(Queue& queue, std::size_t count, std::size_t size) {
  return obtain(queue.backend(), &queue, count, size, Memory::device);
}
void deallocate_in_order(Queue& queue, void* data) { release(&queue, data); }

const Allocation& RecentAllocations::look_up(const void* data, Allocation& room) {
  if (starts.read(data, room)) {
    if (version_ % 2 == 0 && registry_version == version_) return room;
    room = {};
  }
  for (const Allocation& range : ranges_) {
    if (range.holds(data)) return range;
  }
  return ranges_[oldest_++ % ranges_.size()] =
             immortal<Registry>().range_at(static_cast<const std::byte*>(data), reader_);
}

RecentAllocations& recent_allocations() {
  static std::atomic<unsigned> readers;
  static thread_local constinit RecentAllocations recent;
  if (const std::uint64_t version = registry_version; recent.version_ != version) [[unlikely]] {
    if (recent.version_ == 0) recent.reader_ = readers++;
    recent.version_ = version;
    recent.ranges_ = {};
    recent.by_start_ = {};
    recent.hints_.fill(recent.ranges_.data());
    recent.oldest_ = 0;
  }
  return recent;
}

}  // namespace heddle::detail
