/// Sends a warp's strip of sums to memory as TMA boxes, through a little shared memory. What registers can hold waits
/// there, and goes while the tensor cores start on the next tile.
#pragma once

#include <bit>

#include "cuda/sm90/ring.cuh"
#include "cuda/sm90/strip.cuh"

namespace heddle::detail::cuda::sm90 {

template <class T, int Rows>
class BoxSender {
  static constexpr int box_rows = row_bytes / sizeof(T);
  static constexpr int box_bytes = strip_cols * row_bytes;
  static constexpr int box_words = box_bytes / 4 / warp_threads;
  static constexpr int boxes = Rows / box_rows;
  static constexpr int held_boxes = std::min(boxes, 4);
  static constexpr int buffers = 2;

 public:
  static constexpr int scratch_bytes = consumer_warps * buffers * box_bytes;

  __device__ BoxSender(const CUtensorMap& map, SharedAddress scratch)
      : map_(map), buffer_(scratch + warp_index() * buffers * box_bytes) {}

  /// Takes alpha times the sums. The previous strip must have been flushed.
  __device__ __forceinline__ void take(const Wide<T> (&sums)[Rows / 2], Wide<T> alpha, Corner place) {
#pragma unroll
    for (int box = 0; box < boxes; ++box) {
      const int slot = std::max(0, box - (boxes - held_boxes));
#pragma unroll
      for (int w = 0; w < box_words; ++w) held_[slot][w] = word_of(sums, box * box_words + w, alpha);
      if (box >= boxes - held_boxes) continue;
      send(held_[0], place);
      place.x += box_rows;
    }
    held_at_ = place;
  }

  /// For a strip that goes another way. It tells the compiler that no registers are held.
  __device__ __forceinline__ void take_nothing() {
#pragma unroll
    for (int e = 0; e < held_boxes * box_words; ++e) held_[e / box_words][e % box_words] = 0;
  }

  __device__ __forceinline__ void flush() {
    if (held_at_.x < 0) return;
#pragma unroll
    for (int box = 0; box < held_boxes; ++box, held_at_.x += box_rows) send(held_[box], held_at_);
    held_at_.x = -1;
  }

 private:
  static __device__ __forceinline__ std::uint32_t word_of(const Wide<T> (&sums)[Rows / 2], int index, Wide<T> alpha) {
    std::uint32_t word;
    if constexpr (std::is_same_v<T, f16>) {
      asm("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(word) : "f"(alpha * sums[2 * index]), "f"(alpha * sums[2 * index + 1]));
    } else if constexpr (std::is_same_v<T, bf16>) {
      asm("cvt.rn.bf16x2.f32 %0, %2, %1;" : "=r"(word) : "f"(alpha * sums[2 * index]), "f"(alpha * sums[2 * index + 1]));
    } else {
      word = std::bit_cast<std::uint32_t>(alpha * sums[index]);
    }
    return word;
  }

  __device__ __forceinline__ void send(const std::uint32_t (&words)[box_words], Corner place) {
    const int lane = lane_index();
    if (lane == 0) wait_for_box_stores<buffers - 1>();
    __syncwarp();
    const auto address = [&](int col, int chunk) { return buffer_ + col * row_bytes + (chunk ^ col % 8) * 16; };
#pragma unroll
    for (int w = 0; w < box_words; w += sizeof(T) == 2 ? 4 : 2) {
      if constexpr (sizeof(T) == 2) {
        store_matrices(address(lane % 16, w / 2 + lane / 16), &words[w]);
      } else {
        store_pair(address(lane / 4 + w % 4 * 4, w / 4 * 2 + lane % 4 / 2) + lane % 2 * 8, &words[w]);
      }
    }
    fence_for_copy_engine();
    __syncwarp();
    if (lane == 0) store_box(map_, place, buffer_);
    buffer_ += stride_;
    stride_ = -stride_;
  }

  const CUtensorMap& map_;
  SharedAddress buffer_;
  int stride_ = box_bytes;
  std::uint32_t held_[held_boxes][box_words] = {};
  Corner held_at_{-1, 0, 0};
};

}  // namespace heddle::detail::cuda::sm90
