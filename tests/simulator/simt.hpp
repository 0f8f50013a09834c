/// Runs CUDA kernels that the host compiler has built, with a fiber for each thread.
///
/// It aims to show races. A warp runs until it must wait for the others, and blocks take their warps in alternating
/// orders. An asynchronous copy poisons its destination when it starts, and lands only when it is waited for. Anything
/// that would hang or trap on a GPU aborts the process, with its cause.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <span>

#include "gpu/launch.hpp"

namespace heddle::test::simt {

/// Runs every block in turn. Those of a cooperative grid take turns whenever they wait for each other.
void run(const detail::gpu::Grid& grid, const detail::gpu::Chip& chip, const std::function<void()>& kernel);

/// Aborts unless the condition holds.
void require(bool holds, const char* fault);

/// Where the running thread is.
struct Position {
  uint3 thread;
  uint3 block;
  uint3 block_size;
  uint3 grid_size;
};
inline Position position;

inline int lane() { return static_cast<int>(position.thread.x % 32); }

/// Waits for the whole block, and returns the OR of `yes`.
bool sync_block(bool yes = false);

/// Waits for the whole of a cooperative grid.
void sync_grid();

/// A thread that polls sleeps until the next store that another block may be looking for.
void await_store();
void announce_store();

inline constexpr std::size_t most_lane_bytes = 256;
/// Waits for the whole warp, and returns its lanes' values, which stay valid until the thread's next exchange.
const void* exchange_bytes(const void* own, std::size_t bytes);

template <class T>
std::span<const T, 32> exchange(const T& own) {
  static_assert(sizeof(T) <= most_lane_bytes);
  return std::span<const T, 32>(static_cast<const T*>(exchange_bytes(&own, sizeof(T))), 32);
}

/// Dynamic shared memory. The address must be a multiple of `bytes`, and the range within the block's share.
std::byte* shared_at(std::uint32_t address, int bytes);

/// Starts to copy `bytes`, and to fill the rest of `size` with zeros.
void start_copy(std::uint32_t to, const void* from, int bytes, int size);
void commit_copies();
void wait_for_copies(int pending_groups);

}  // namespace heddle::test::simt
