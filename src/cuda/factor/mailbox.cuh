/// How the blocks of one cooperative launch pass values to each other with no barrier. A slot in global memory starts
/// as all ones, is written once, and is polled until it differs. So a value crosses L2 once each way, with no fence.
#pragma once

#include <cooperative_groups.h>

#include <bit>
#include <cstdint>
#include <type_traits>

#include "gpu/launch.cuh"

namespace heddle::detail::gpu {

/// Empties the grid's slots. It starts before the block's other loads and ends after them, to hide its barrier.
template <class Slots, class Load>
__device__ __forceinline__ void open_mailboxes(Slots* slots, Index count, Load load) {
  static_assert(sizeof(Slots) % sizeof(uint4) == 0);
  auto* vectors = reinterpret_cast<uint4*>(slots);
  for (Index at = grid_thread_index(); at < count * Index{sizeof(Slots) / sizeof(uint4)}; at += grid_threads())
    vectors[at] = {~0U, ~0U, ~0U, ~0U};
  load();
  cooperative_groups::this_grid().sync();
}

/// Whether some slots have all been written, found with no branch.
class Arrivals {
 public:
  /// The top 32 bits of a word that has not been written.
  static constexpr std::uint32_t empty = ~0U;

  __device__ void note(std::uint32_t top_bits) { highest_ = std::max(highest_, top_bits); }
  [[nodiscard]] __device__ bool are_complete() const { return highest_ != empty; }

 private:
  std::uint32_t highest_ = 0;
};

/// Holds a T of 4, 8 or 16 bytes. Each word of it arrives whole, but not in any order.
template <class T>
class alignas(sizeof(T)) Slot {
  using Word = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  static constexpr int count = sizeof(T) == 16 ? 2 : 1;
  static constexpr unsigned low_bits = 8 * sizeof(Word) - 32;

  struct Contents {
    Word words[count];
  };

 public:
  /// A word that looks empty is a NaN in every type, and arrives as another NaN.
  __device__ void post(T value) {
    auto contents = std::bit_cast<Contents>(value);
    for (Word& word : contents.words) word ^= Word{word >> low_bits == Arrivals::empty} << low_bits;
    store_relaxed(contents_.words, contents.words);
  }

  [[nodiscard]] __device__ T peek(Arrivals& arrivals) const {
    Contents contents;
    load_relaxed(contents.words, contents_.words);
    for (const Word word : contents.words) arrivals.note(static_cast<std::uint32_t>(word >> low_bits));
    return std::bit_cast<T>(contents);
  }

 private:
  Contents contents_;
};

/// A whole warp calls look(arrivals) until every lane's slots have been written. A load under a condition would wait
/// for those before it, so a lane with nothing to look at repeats another's load.
template <class F>
__device__ __forceinline__ void poll(F look) {
  for (;; await_other_blocks()) {
    Arrivals arrivals;
    look(arrivals);
    if (__ballot_sync(full_mask, !arrivals.are_complete()) == 0) return;
  }
}

}  // namespace heddle::detail::gpu
