#include "simt.hpp"

#include <algorithm>
#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <vector>

namespace heddle::test::simt {
namespace {

using boost::context::fiber;

constexpr int lanes = 32;
constexpr int poison = 0xff;

struct Barrier {
  int arrived = 0;
  unsigned phase = 0;
};

struct Copy {
  std::byte* to;
  std::array<std::byte, 16> value;
  int bytes;
  int group;
};

struct Thread {
  fiber own;
  fiber scheduler;
  const Barrier* awaited = nullptr;
  unsigned awaited_phase = 0;
  std::vector<Copy> copies;
  int groups = 0;
  unsigned stores_seen = 0;

  [[nodiscard]] bool can_run() const { return own && (awaited == nullptr || awaited->phase != awaited_phase); }
};

struct Warp {
  Barrier barrier;
  // A lane may start the next exchange while others still read this one.
  alignas(16) std::byte values[2][lanes * most_lane_bytes];
};

struct Block {
  std::vector<Thread> threads;
  std::vector<Warp> warps;
  Barrier barrier;
  bool votes[2] = {};
  int shared_bytes = 0;
  alignas(1024) std::byte shared[256 << 10];
};

// Only a cooperative grid has more than one block at a time.
std::deque<Block> blocks;
bool is_cooperative = false;
Barrier grid_barrier;
Barrier stores;

Block& own_block() { return blocks[is_cooperative ? position.block.x : 0]; }
Thread& current() { return own_block().threads[position.thread.x]; }

void await_next_phase(const Barrier& barrier) {
  Thread& thread = current();
  thread.awaited = &barrier;
  thread.awaited_phase = barrier.phase;
  thread.scheduler = std::move(thread.scheduler).resume();
  thread.awaited = nullptr;
}

void arrive_and_wait(Barrier& barrier, int count) {
  if (++barrier.arrived < count) return await_next_phase(barrier);
  barrier = {0, barrier.phase + 1};
}

// Returns whether any of its lanes could run.
bool run_warp(int warp, bool backwards) {
  bool has_run = false;
  for (bool again = true; std::exchange(again, false);) {
    for (int lane = 0; lane < lanes; ++lane) {
      position.thread.x = warp * lanes + (backwards ? lanes - 1 - lane : lane);
      if (!current().can_run()) continue;
      current().own = std::move(current().own).resume();
      has_run = again = true;
    }
  }
  return has_run;
}

void start_block(const detail::gpu::Grid& grid, const std::function<void()>& kernel) {
  static boost::context::pooled_fixedsize_stack stacks(128 << 10);
  Block& block = own_block();
  block.threads.resize(grid.threads);
  block.warps.resize(grid.threads / lanes);
  block.shared_bytes = grid.shared_bytes;
  std::memset(block.shared, poison, block.shared_bytes);
  for (Thread& thread : block.threads) {
    thread.stores_seen = stores.phase;
    thread.own = fiber(std::allocator_arg, stacks, [&](fiber&& scheduler) {
      thread.scheduler = std::move(scheduler);
      kernel();
      require(thread.copies.empty(), "a thread exited with copies in flight");
      return std::move(thread.scheduler);
    });
  }
}

// Runs the block until it ends or waits for others, and returns whether any of its threads could run.
bool run_block(bool backwards) {
  const auto warps = static_cast<int>(own_block().warps.size());
  bool has_run = false;
  for (bool again = true; std::exchange(again, false); has_run = has_run || again) {
    for (int warp = 0; warp < warps; ++warp) again = run_warp(backwards ? warps - 1 - warp : warp, backwards) || again;
  }
  return has_run;
}

void run_together(unsigned first, unsigned count, const detail::gpu::Grid& grid, const std::function<void()>& kernel) {
  static bool backwards = false;
  backwards = !backwards;
  const auto for_each_block = [&](const auto& f) {
    for (unsigned at = 0; at < count; ++at) {
      position.block.x = first + (backwards ? count - 1 - at : at);
      f();
    }
  };
  for_each_block([&] { start_block(grid, kernel); });
  for (bool again = true; std::exchange(again, false);) for_each_block([&] { again = run_block(backwards) || again; });
  for_each_block([] {
    require(
        std::ranges::none_of(own_block().threads, [](const Thread& thread) { return static_cast<bool>(thread.own); }),
        "some threads wait for others that never come");
  });
}

}  // namespace

void require(bool holds, const char* fault) {
  if (holds) return;
  std::fprintf(stderr, "block %u, thread %u: %s\n", position.block.x, position.thread.x, fault);
  std::abort();
}

void run(const detail::gpu::Grid& grid, const detail::gpu::Chip& chip, const std::function<void()>& kernel) {
  require(grid.blocks > 0 && grid.batch > 0 && grid.threads % lanes == 0, "the grid is empty, or has part of a warp");
  require(grid.cluster == 0 && !grid.is_dependent, "the launch needs Hopper");
  const int most_shared_bytes = grid.most_shared_bytes > 0 ? grid.most_shared_bytes : grid.shared_bytes;
  require(grid.shared_bytes <= most_shared_bytes && most_shared_bytes <= chip.model->shared_bytes,
          "the chip has too little shared memory");
  is_cooperative = grid.is_cooperative;
  require(!is_cooperative || grid.blocks * grid.batch <= chip.multiprocessors, "the blocks cannot all be resident");
  const unsigned together = is_cooperative ? grid.blocks : 1;
  while (blocks.size() < together) blocks.emplace_back();
  position.block_size = {static_cast<unsigned>(grid.threads), 1, 1};
  position.grid_size = {static_cast<unsigned>(grid.blocks), static_cast<unsigned>(grid.batch), 1};
  for (position.block.y = 0; position.block.y < grid.batch; ++position.block.y) {
    for (unsigned first = 0; first < grid.blocks; first += together) run_together(first, together, grid, kernel);
  }
}

void sync_grid() {
  require(is_cooperative, "a grid that is not cooperative has a barrier");
  arrive_and_wait(grid_barrier, static_cast<int>(position.grid_size.x * position.block_size.x));
}

void await_store() {
  // A store since the thread last came here may have followed its look.
  if (current().stores_seen == stores.phase) await_next_phase(stores);
  current().stores_seen = stores.phase;
}

void announce_store() { ++stores.phase; }

bool sync_block(bool yes) {
  Block& block = own_block();
  bool& vote = block.votes[block.barrier.phase % 2];
  vote = yes || (block.barrier.arrived > 0 && vote);
  arrive_and_wait(block.barrier, static_cast<int>(block.threads.size()));
  return vote;
}

const void* exchange_bytes(const void* own, std::size_t bytes) {
  Warp& warp = own_block().warps[position.thread.x / lanes];
  std::byte* values = warp.values[warp.barrier.phase % 2];
  std::memcpy(values + lane() * bytes, own, bytes);
  arrive_and_wait(warp.barrier, lanes);
  return values;
}

std::byte* shared_at(std::uint32_t address, int bytes) {
  require(bytes == 0 || address % bytes == 0, "an address in shared memory is misaligned");
  require(Index{address} + bytes <= own_block().shared_bytes, "an address is past the block's shared memory");
  return own_block().shared + address;
}

void start_copy(std::uint32_t to, const void* from, int bytes, int size) {
  require(bytes >= 0 && bytes <= size, "a copy reads more than it writes");
  require(bytes == 0 || reinterpret_cast<std::uintptr_t>(from) % size == 0, "a copy's source is misaligned");
  Copy& copy = current().copies.emplace_back(Copy{shared_at(to, size), {}, size, current().groups});
  if (bytes > 0) std::memcpy(copy.value.data(), from, bytes);
  std::memset(copy.to, poison, size);
}

void commit_copies() { ++current().groups; }

void wait_for_copies(int pending_groups) {
  std::vector<Copy>& copies = current().copies;
  const auto pending = std::ranges::lower_bound(copies, current().groups - pending_groups, {}, &Copy::group);
  for (const Copy& copy : std::span(copies.begin(), pending)) std::memcpy(copy.to, copy.value.data(), copy.bytes);
  copies.erase(copies.begin(), pending);
}

}  // namespace heddle::test::simt
