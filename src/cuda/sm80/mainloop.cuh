/// The tensor-core mainloop by ldmatrix and mma.sync.
#pragma once

#include "cuda/gemm/strip.cuh"
#include "cuda/gemm/tile_scheduler.hpp"
#include "cuda/sm80/stage_ring.cuh"

namespace heddle::detail::gpu::sm80 {

/// How a block's eight warps share a tile of `Rows` packed lines of A by `Cols` of B. Each takes a few strips, side by
/// side. As in Strip, B's lines are the left operand of an instruction.
template <int Rows, int Cols>
struct WarpTile {
  static constexpr int tile_rows = Rows;
  static constexpr int tile_cols = Cols;
  static constexpr int warps_down = Rows > Cols ? 4 : 2;
  static constexpr int rows = Rows / warps_down;
  static constexpr int cols = Cols * warps_down / (block_threads / warp_threads);
  static constexpr int strips = cols / strip_cols;
  /// A thread's sums in each strip.
  static constexpr int sum_count = rows / 2;

  static __device__ int first_row() { return thread_index() / warp_threads % warps_down * rows; }
  static __device__ int first_col() { return thread_index() / warp_threads / warps_down * cols; }

  /// A complex row is two packed lines.
  template <class T>
  static __device__ Strip<T> strip(const WorkTile& work, int index) {
    return {work.i0 + first_row() / (complex_number<T> ? 2 : 1), work.j0 + first_col() + index * strip_cols};
  }
};

/// Calls f(index, sums) for each of a warp's strips. It moves each strip's sums into the first's registers, so that a
/// long epilogue need not be unrolled.
template <class Sum, int Strips, int Count, class F>
__device__ __forceinline__ void for_each_strip(Sum (&sums)[Strips][Count], F f) {
#pragma unroll 1
  for (int index = 0; index < Strips; ++index) {
    f(index, sums[0]);
#pragma unroll
    for (int e = Count; e < Strips * Count; ++e) sums[e / Count - 1][e % Count] = sums[e / Count][e % Count];
  }
}

/// Loads 16 lines by 32 bytes of k: one left operand of mma, or two right ones.
template <bool KMajor, bool IsLeft>
__device__ __forceinline__ void load_fragments(std::uint32_t* words, SharedAddress panel, int first_line, int k_block) {
  const int matrix = lane_index() / 8;
  const int row = lane_index() % 8;
  const int eight = first_line / 8 + (IsLeft ? matrix % 2 : matrix / 2);
  const int half = 2 * k_block + (IsLeft ? matrix / 2 : matrix % 2);
  if constexpr (KMajor) {
    ldmatrix(words, panel + (8 * eight + row) * row_bytes + (half ^ row) * vector_bytes);
  } else {
    const int box = eight / row_chunks;
    ldmatrix<true>(words,
                   panel + (box * box_lines + 8 * half + row) * row_bytes + (eight % row_chunks ^ row) * vector_bytes);
  }
}

template <int Count>
__device__ __forceinline__ void round_to_tf32(std::uint32_t (&words)[Count]) {
#pragma unroll
  for (std::uint32_t& word : words) word = to_tf32(word);
}

/// A warp's operands for 32 bytes of k.
template <class Warp, class T, bool AKMajor, bool BKMajor>
class Fragments {
 public:
  template <class Stage>
  __device__ __forceinline__ void load(const Stage& stage, int k_block) {
#pragma unroll
    for (int line = 0; line < Warp::cols; line += 16)
      load_fragments<BKMajor, true>(&left_[line / 4], stage.b, Warp::first_col() + line, k_block);
#pragma unroll
    for (int line = 0; line < Warp::rows; line += 16)
      load_fragments<AKMajor, false>(&right_[line / 4], stage.a, Warp::first_row() + line, k_block);
  }

  template <class Sum>
  __device__ __forceinline__ void add_to(Sum (&sums)[Warp::strips][Warp::sum_count]) {
    if constexpr (std::is_same_v<T, f32>) round_to_tf32(left_), round_to_tf32(right_);
#pragma unroll
    for (int e = 0; e < Warp::strips * Warp::rows / 8; ++e) {
      // The order turns back at each end, so that neighbouring instructions share an operand.
      const int eight = e / Warp::strips;
      const int strip = eight % 2 == 0 ? e % Warp::strips : Warp::strips - 1 - e % Warp::strips;
      mma<T>(&sums[strip][4 * eight], &left_[4 * strip], &right_[2 * eight]);
    }
  }

 private:
  std::uint32_t left_[Warp::cols / 4];
  std::uint32_t right_[Warp::rows / 4];
};

/// Sums a block's panels. Fragments are loaded one step ahead, so the barrier between two stages comes while the tensor
/// cores still have work.
template <class Warp, class T, bool AKMajor = true, bool BKMajor = true>
class Mainloop {
  using Ring = StageRing<T, Warp::tile_rows, Warp::tile_cols, AKMajor, BKMajor>;

 public:
  __device__ __forceinline__ Mainloop(const PanelRange& a, const PanelRange& b) : ring_(a, b), stage_(ring_.take()) {
    fragments_[0].load(stage_, 0);
  }
  Mainloop(const Mainloop&) = delete;
  Mainloop& operator=(const Mainloop&) = delete;
  __device__ ~Mainloop() { Ring::drain(); }

  /// Adds the next stages to the sums.
  template <class Sum>
  __device__ __forceinline__ void add_to(Sum (&sums)[Warp::strips][Warp::sum_count], int stages) {
    constexpr int k_blocks = row_chunks / 2;
    ring_.for_each_stage(stages, [&](auto is_whole) {
#pragma unroll
      for (int k_block = 0; k_block < k_blocks; ++k_block) {
        if (k_block == k_blocks - 1) stage_ = ring_.take();
        fragments_[(k_block + 1) % 2].load(stage_, (k_block + 1) % k_blocks);
        ring_.template refill<is_whole>(k_block);
        fragments_[k_block % 2].add_to(sums);
      }
    });
  }

 private:
  Ring ring_;
  typename Ring::Stage stage_;
  Fragments<Warp, T, AKMajor, BKMajor> fragments_[2];
};

}  // namespace heddle::detail::gpu::sm80
