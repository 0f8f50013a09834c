/// An epilogue that stores a warp's strip of sums to C one TMA box at a time, through two buffers in shared memory. The
/// boxes that fit in registers are held back, and stored one by one while the tensor cores work on the next tile.
///
/// A box has a row of row_bytes for each column of the strip, swizzled as TMA's are.
#pragma once

#include <array>
#include <bit>

#include "cuda/gemm/strip.cuh"
#include "cuda/ptx.cuh"
#include "cuda/sm90/stage_ring.cuh"
#include "gpu/problem.hpp"

namespace heddle::detail::gpu::sm90 {

/// Says whether C can be accessed by TMA, or by 32-bit words. Otherwise, as for a triangle, it goes by elements.
struct BoxMap {
  BoxMap(const Operand& c, Index items) {
    if (!c.band.covers(0, 0, c.rows, c.cols) || c.by_pointers) return;
    // A column's length must be aligned too.
    const Index offsets = (c.rows | c.col_stride | c.batch_stride) * size_of(c.type);
    in_words = (reinterpret_cast<std::uintptr_t>(c.data) | offsets) % sizeof(std::uint32_t) == 0;
    exists = OperandLayout(c, items).is_aligned && c.rows * size_of(c.type) % vector_bytes == 0;
    if (exists) map = tensor_map(c, items, strip_cols, false);
  }

  CUtensorMap map{};
  bool exists = false;
  bool in_words = false;
};

/// One box of C, and its buffer. Whole warps call its members.
template <class T>
class Box {
 public:
  static constexpr int rows = row_bytes / sizeof(T);
  static constexpr int bytes = strip_cols * row_bytes;
  /// A thread's share, in the order of its sums.
  using Words = std::uint32_t[bytes / 4 / warp_threads];

  __device__ Box(const Operand& c, const BoxMap& map, TensorCoord coord, SharedAddress buffer)
      : c_(c), map_(map), coord_(coord), buffer_(buffer) {}

  /// Starts to load the box of C into the buffer, as one cp.async group.
  __device__ __forceinline__ void request() const {
    constexpr int chunks = row_bytes / vector_bytes;
    constexpr int count = vector_bytes / sizeof(T);
    if (map_.exists) {
      const int i = lane_index() % chunks * count;
      const T* from = &c_.at<T>(coord_.x + i, coord_.y) + coord_.layer * c_.batch_stride;
#pragma unroll
      for (int pass = 0; pass < strip_cols * chunks / warp_threads; ++pass) {
        const int j = pass * (warp_threads / chunks) + lane_index() / chunks;
        cp_async<vector_bytes>(address(i, j), from + j * c_.col_stride,
                               coord_.x + i < c_.rows && coord_.y + j < c_.cols);
      }
    } else if (map_.in_words) {
      for_words([](SharedAddress word, const T* in_c, bool exists) { cp_async<4>(word, in_c, exists); });
    } else {
      for_rows([&](int i, const T* row, int first, int end) {
        T values[strip_cols];
#pragma unroll
        for (int j = 0; j < strip_cols; ++j, row += c_.col_stride) values[j] = j >= first && j < end ? *row : T{};
#pragma unroll
        for (int j = 0; j < strip_cols; ++j) element(i, j) = values[j];
      });
    }
    cp_async_commit();
  }

  /// Moves this thread's share out of the buffer, or into it.
  template <bool Reads>
  __device__ __forceinline__ void exchange(Words& words) const {
    const int lane = lane_index();
#pragma unroll
    for (int w = 0; w < bytes / 4 / warp_threads; w += sizeof(T) == 2 ? 4 : 2) {
      if constexpr (sizeof(T) == 2) {
        const SharedAddress row = address(4 * w + lane / 16 * 8, lane % 16);
        Reads ? ldmatrix(&words[w], row) : stmatrix(row, &words[w]);
      } else {
        const SharedAddress pair = address(Strip<T>::row_step(w) + lane % 4 * 2, lane / 4 + Strip<T>::side(w) * 8);
        Reads ? load_pair(&words[w], pair) : store_pair(pair, &words[w]);
      }
    }
  }

  /// Starts to write the buffer to C.
  __device__ __forceinline__ void send() const {
    fence_proxy_async();
    __syncwarp();
    if (map_.exists) {
      if (lane_index() == 0) tma_store(map_.map, coord_, buffer_);
      return;
    }
    if (map_.in_words) {
      return for_words([](SharedAddress word, T* in_c, bool exists) {
        if (exists) *reinterpret_cast<std::uint32_t*>(in_c) = in_shared<std::uint32_t>(word);
      });
    }
    for_rows([&](int i, T* row, int first, int end) {
#pragma unroll 4
      for (int j = 0; j < strip_cols; ++j, row += c_.col_stride) {
        if (j >= first && j < end) *row = element(i, j);
      }
    });
  }

 private:
  [[nodiscard]] __device__ SharedAddress address(int i, int j) const {
    return buffer_ + j * row_bytes + (i * sizeof(T) ^ j % 8 * vector_bytes);
  }
  [[nodiscard]] __device__ T& element(int i, int j) const { return in_shared<T>(address(i, j)); }

  // Calls f(its shared address, its address in C, whether it is inside C) for this lane's word of each column.
  template <class F>
  __device__ __forceinline__ void for_words(F f) const {
    const int i = lane_index() * (rows / warp_threads);
    const int cols = coord_.x + i < c_.rows ? static_cast<int>(c_.cols) - coord_.y : 0;
    T* in_c = &c_.at<T>(coord_.x + i, coord_.y) + coord_.layer * c_.batch_stride;
#pragma unroll 4
    for (int j = 0; j < strip_cols; ++j, in_c += c_.col_stride) f(address(i, j), in_c, j < cols);
  }

  // Calls f(i, the row's start in C, its first stored column, the end of those) for this lane's rows.
  template <class F>
  __device__ __forceinline__ void for_rows(F f) const {
    const Operand c = c_.item(coord_.layer).block(coord_.x, coord_.y, 0, 0);
    const auto in_box = [](Index j) { return static_cast<int>(std::max<Index>(0, std::min<Index>(j, strip_cols))); };
#pragma unroll 1
    for (int i = lane_index(); i < rows && coord_.x + i < c_.rows; i += warp_threads) {
      f(i, &c.at<T>(i, 0), in_box(i - c.band.below), in_box(std::min(c_.cols - coord_.y, i + c.band.above + 1)));
    }
  }

  const Operand& c_;
  const BoxMap& map_;
  TensorCoord coord_;
  SharedAddress buffer_;
};

template <class T, int Rows>
class TmaEpilogue {
  using Words = typename Box<T>::Words;
  static constexpr int box_words = sizeof(Words) / 4;
  static constexpr int boxes = static_cast<int>(ceil_div(Rows, Box<T>::rows));
  static constexpr int held_boxes = std::min(boxes, 4);
  static constexpr int first_held = boxes - held_boxes;
  static constexpr int buffers = 2;

 public:
  static constexpr int scratch_bytes = consumer_warps * buffers * Box<T>::bytes;

  __device__ TmaEpilogue(const Matmul& call, const BoxMap& map, SharedAddress scratch)
      : c_(call.c),
        map_(map),
        epilogue_(call.alpha, call.beta),
        buffers_(scratch + warp_index() * buffers * Box<T>::bytes) {}

  /// Stores the next held box of the previous strip, if one is left.
  __device__ __forceinline__ void store_next() {
    if (next_ == boxes) return;
    await_buffers<1>();
    const Box<T> own = box(held_at_, next_);
#pragma unroll
    for (int at = 0; at < held_boxes; ++at) {
      if (selects(next_, first_held + at)) own.template exchange<false>(held_[at]);
    }
    own.send();
    ++next_;
  }

  __device__ __forceinline__ void flush() {
#pragma unroll 1
    while (next_ < boxes) store_next();
  }

  /// Starts to load C. It is called between flush and take, while the strip's last products run.
  __device__ __forceinline__ void prepare(TensorCoord coord) const {
    await_buffers<0>();
#pragma unroll 1
    for (int index = 0; epilogue_.reads_output() && index < std::min(boxes, int{buffers}); ++index)
      box(coord, index).request();
  }

  __device__ __forceinline__ void take(const Wide<T> (&sums)[Rows / 2], TensorCoord coord) {
#pragma unroll
    for (int index = 0; index < boxes; ++index) {
      Words& words = held_[std::max(index - first_held, 0)];
      const Box<T> own = box(coord, index);
      if (epilogue_.reads_output()) {
        index + 1 < boxes ? cp_async_wait<1>() : cp_async_wait<0>();
        __syncwarp();
        own.template exchange<true>(words);
        apply_epilogue<true>(words, &sums[row_of(index) / 2]);
      } else {
        apply_epilogue<false>(words, &sums[row_of(index) / 2]);
      }
      if (index < first_held) {
        await_buffers<1>();
        own.template exchange<false>(words);
        own.send();
      }
      if (index + buffers < boxes && epilogue_.reads_output()) {
        await_buffers<0>();
        box(coord, index + buffers).request();
      }
    }
    held_at_ = coord;
    next_ = first_held;
  }

 private:
  // The last box may overlap the one before. Both are held, so they read the same C and write the same results.
  static constexpr int row_of(int index) { return std::min(index * Box<T>::rows, Rows - Box<T>::rows); }
  static_assert(Rows % Box<T>::rows == 0 || first_held == 0);

  [[nodiscard]] __device__ Box<T> box(TensorCoord strip, int index) const {
    return {c_, map_, {strip.x + row_of(index), strip.y, strip.layer}, buffers_ + index % buffers * Box<T>::bytes};
  }

  // Waits until all but the latest `Busy` boxes have left their buffers.
  template <int Busy>
  static __device__ __forceinline__ void await_buffers() {
    if (lane_index() == 0) tma_store_wait<Busy>();
    __syncwarp();
  }

  template <bool Reads>
  __device__ __forceinline__ void apply_epilogue(Words& words, const Wide<T>* sums) const {
    constexpr int count = 4 / sizeof(T);
#pragma unroll
    for (int w = 0; w < box_words; ++w) {
      const auto old = std::bit_cast<std::array<T, count>>(Reads ? words[w] : 0);
      const auto result = [&](int at) {
        const Wide<T> sum = sums[w * count + at];
        return Reads ? multiply_add(epilogue_.alpha, sum, epilogue_.beta * widen(old[at])) : epilogue_.alpha * sum;
      };
      // NOLINTNEXTLINE(bugprone-branch-clone): the asm differs.
      if constexpr (std::is_same_v<T, f16>) {
        asm("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(words[w]) : "f"(result(0)), "f"(result(1)));
      } else if constexpr (std::is_same_v<T, bf16>) {
        asm("cvt.rn.bf16x2.f32 %0, %2, %1;" : "=r"(words[w]) : "f"(result(0)), "f"(result(1)));
      } else {
        words[w] = std::bit_cast<std::uint32_t>(result(0));
      }
    }
  }

  const Operand& c_;
  const BoxMap& map_;
  Epilogue<T> epilogue_;
  SharedAddress buffers_;
  Words held_[held_boxes] = {};
  TensorCoord held_at_{};
  int next_ = boxes;
};

}  // namespace heddle::detail::gpu::sm90
