#include "check/memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <utility>

#include "check/watched_memory.hpp"
#include "core/fork_safe_mutex.hpp"
#include "core/portable.hpp"

namespace heddle::detail::check {
namespace {

constexpr std::size_t alignment = 256;
// Larger allocations are not filled with NaN, since touching every page could exhaust the host's memory.
constexpr std::size_t most_poisoned_bytes = std::size_t{64} << 20U;

struct Block {
  enum Kind { device, host, registered };
  std::byte* data;
  std::size_t bytes;
  Kind kind;
};

struct Blocks {
  ForkSafeMutex mutex;
  std::map<const std::byte*, Block> by_address;
  bool has_unwatched = false;
  std::atomic<bool> has_registered{false};

  // The end if there is none.
  auto holding(const void* address) {
    const auto next = by_address.upper_bound(static_cast<const std::byte*>(address));
    if (next == by_address.begin()) return by_address.end();
    const auto& [start, block] = *std::prev(next);
    return address < start + block.bytes ? std::prev(next) : by_address.end();
  }
};

void watch(const std::byte* address, Block& block) {
  auto* own = const_cast<std::byte*>(address);
  if (block.data != own) {
    mprotect(own, block.bytes, PROT_READ | PROT_WRITE);
    // A page that was never written would be committed by the copy.
    const std::size_t page = getpagesize();
    for (std::size_t at = 0; at < block.bytes; at += page) {
      const std::size_t count = std::min(page, block.bytes - at);
      if (std::memcmp(own + at, block.data + at, count) != 0) std::memcpy(own + at, block.data + at, count);
    }
    std::free(std::exchange(block.data, own));
  }
  start_watching(own, block.bytes, block.kind != Block::device);
}

}  // namespace

void* create_memory(std::size_t bytes, bool on_host) {
  void* data = nullptr;
  // Host memory has pages of its own, in case it is watched.
  const std::size_t unit = on_host ? getpagesize() : alignment;
  if (posix_memalign(&data, unit, on_host ? bytes + -bytes % unit : bytes) != 0) return nullptr;
  void* address = on_host ? data : mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (address == MAP_FAILED) {
    std::free(data);
    return nullptr;
  }
  if (bytes <= most_poisoned_bytes) std::memset(data, 0xff, bytes);
  auto& blocks = immortal<Blocks>();
  const std::lock_guard lock(blocks.mutex);
  blocks.by_address[static_cast<std::byte*>(address)] = {static_cast<std::byte*>(data), bytes,
                                                         on_host ? Block::host : Block::device};
  blocks.has_unwatched = true;
  return address;
}

std::size_t destroy_memory(void* data) {
  auto& blocks = immortal<Blocks>();
  std::unique_lock lock(blocks.mutex);
  const Block block = blocks.by_address.extract(static_cast<std::byte*>(data)).mapped();
  lock.unlock();
  stop_watching(static_cast<std::byte*>(data));
  if (block.kind == Block::host || block.data != data) std::free(block.data);
  if (block.kind != Block::device) return 0;
  munmap(data, block.bytes);
  return block.bytes;
}

bool register_memory(void* data, std::size_t bytes) {
  auto& blocks = immortal<Blocks>();
  const std::lock_guard lock(blocks.mutex);
  if (blocks.holding(data) != blocks.by_address.end()) return false;
  blocks.by_address[static_cast<std::byte*>(data)] = {static_cast<std::byte*>(data), bytes, Block::registered};
  return blocks.has_registered = true;
}

bool is_registered(const void* address) {
  auto& blocks = immortal<Blocks>();
  if (!blocks.has_registered) return false;
  const std::lock_guard lock(blocks.mutex);
  const auto found = blocks.holding(address);
  return found != blocks.by_address.end() && found->second.kind == Block::registered;
}

void watch_memory(void* data) {
  auto& blocks = immortal<Blocks>();
  const std::lock_guard lock(blocks.mutex);
  watch(static_cast<std::byte*>(data), blocks.by_address.at(static_cast<std::byte*>(data)));
}

void watch_device_memory() {
  auto& blocks = immortal<Blocks>();
  const std::lock_guard lock(blocks.mutex);
  if (!std::exchange(blocks.has_unwatched, false)) return;
  for (auto& [address, block] : blocks.by_address) {
    if (block.data != address) watch(address, block);
  }
}

Backing backing_of(const void* address) {
  auto& blocks = immortal<Blocks>();
  const std::lock_guard lock(blocks.mutex);
  const auto found = blocks.holding(address);
  if (found == blocks.by_address.end()) return {};
  const auto& [start, block] = *found;
  const std::size_t before = static_cast<const std::byte*>(address) - start;
  return {block.data + before, before, block.bytes - before};
}

}  // namespace heddle::detail::check
