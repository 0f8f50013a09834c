/// How the blocks of one cooperative launch pass values to each other with no barrier. A slot in global memory starts
/// as all ones, is written once, and is polled until it differs. So a value crosses L2 once each way, with no fence.
#pragma once

#include <cooperative_groups.h>

#include <bit>
#include <cstdint>
#include <type_traits>

#include "cuda/launch.cuh"

namespace heddle::detail::cuda {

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

/// Holds a T of 4, 8 or 16 bytes. Each word of it arrives whole, but not in any order.
template <class T>
class alignas(sizeof(T)) Slot {
  using Word = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  static constexpr int count = sizeof(T) / sizeof(Word);
  static constexpr Word empty = ~Word{0};

 public:
  struct Contents {
    Word words[count];

    [[nodiscard]] __device__ bool has_arrived() const { return words[0] != empty && words[count - 1] != empty; }
    [[nodiscard]] __device__ T value() const { return std::bit_cast<T>(*this); }
  };

  /// A word of all ones is a NaN in every type, and arrives as another NaN.
  __device__ void post(T value) {
    auto contents = std::bit_cast<Contents>(value);
    for (Word& word : contents.words) word = word == empty ? empty - 1 : word;
    store_relaxed(words_, contents.words);
  }

  [[nodiscard]] __device__ Contents peek() const {
    Contents contents;
    load_relaxed(contents.words, words_);
    return contents;
  }

 private:
  Word words_[count];
};

/// Calls `look` until it returns that all it looked for has arrived.
template <class F>
__device__ __forceinline__ void poll(F look) {
  while (!look()) await_other_blocks();
}

}  // namespace heddle::detail::cuda
