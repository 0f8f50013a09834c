#pragma once

#include <algorithm>
#include <cstdint>

#include "core/fail.hpp"
#include "core/portable.hpp"
#include "gpu/target.hpp"
#include "platform/intrinsics.cuh"
#include "platform/launch.cuh"

namespace heddle::detail::gpu {

/// For a kernel that strides over a vector by grid_threads(). Updates that must apply `in_order` get one thread.
inline Grid vector_grid(Index length, bool in_order, Index batch) {
  constexpr int threads = 256;
  constexpr Index per_thread = 4;
  return in_order ? Grid{1, 1, 0, batch} : Grid{ceil_div(length, threads * per_thread), threads, 0, batch};
}

/// For a kernel whose blocks each do one piece of the work, and so cannot be fewer.
inline Grid unclamped(const Grid& grid) {
  if (grid.blocks <= platform::most_blocks(grid.threads)) return grid;
  fail(Status::invalid_size, "the call needs ", grid.blocks, " blocks in one launch, but ", platform::runtime_name,
       " has at most ", platform::most_blocks(grid.threads));
}

/// Programmatic dependent launch: where the chip has it, the kernel's start overlaps the end of the one before it.
/// Every thread must call wait_for_prior_grid before it touches global memory or returns.
template <class... Parameters, class... Arguments>
void launch_dependent(void (*kernel)(Parameters...), Grid grid, const Target& target, const Arguments&... arguments) {
  static_assert(honours_early_launch || sizeof(kernel) == 0, "translate this file for compute_90 too");
  grid.is_dependent = target.chip.model->runs(Family::hopper);
  launch(kernel, grid, target, arguments...);
}

__device__ inline int thread_index() { return static_cast<int>(threadIdx.x); }
__device__ inline int lane_index() { return thread_index() % warp_threads; }
/// The shuffle tells the compiler that the value is uniform across the warp.
__device__ inline int warp_index() { return word_of_lane(thread_index() / warp_threads, 0); }
__device__ inline Index grid_thread_index() { return Index{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ inline Index grid_threads() { return Index{gridDim.x} * blockDim.x; }

/// Calls f(item) for this block's items of a batch.
template <class F>
__device__ __forceinline__ void for_each_item(Index batch, F f) {
#pragma unroll 1
  for (Index item = blockIdx.y; item < batch; item += gridDim.y) f(item);
}

/// The value held by another lane, for any type made of 32-bit words.
template <class T>
__device__ __forceinline__ T shuffle(T value, int lane) {
  int words[sizeof(T) / sizeof(int)];
  memcpy(words, &value, sizeof(T));
#pragma unroll
  for (int& word : words) word = word_of_lane(word, lane);
  memcpy(&value, words, sizeof(T));
  return value;
}

/// Combines the values of a warp's lanes. If f is commutative, every lane gets the same bits.
template <class T, class F>
__device__ __forceinline__ T over_warp(T value, F f) {
#pragma unroll
  for (int apart = warp_threads / 2; apart > 0; apart /= 2) value = f(value, shuffle(value, lane_index() ^ apart));
  return value;
}

/// A complex element may be aligned only as its parts are.
template <class T>
__device__ __forceinline__ void cp_async_element(SharedAddress to, const T* from, bool wanted) {
  constexpr int part = alignof(T);
#pragma unroll
  for (int at = 0; at < int{sizeof(T)}; at += part) {
    cp_async<part>(to + at, reinterpret_cast<const std::byte*>(from) + at, wanted);
  }
}

/// A warp as a team.
template <class Registers>
struct WarpTeam {
  Registers registers;

  template <class F>
  __device__ __forceinline__ void each(F f) {
    f(lane_index(), registers);
    sync_warp();
  }
};

/// A thread block as the team that runs a portable kernel.
template <class Registers>
struct BlockTeam {
  Registers registers;

  template <class F>
  __device__ __forceinline__ void each(F f) {
    f(thread_index(), registers);
    __syncthreads();
  }
};

}  // namespace heddle::detail::gpu
