/// A panel whose rows are shared among the blocks of a grid. Each keeps its slice in shared memory if it fits. For each
/// column, every block posts a message, and after one barrier they all read them and reach the same decision.
#pragma once

#include "gpu/factor/launchers.hpp"
#include "gpu/launch.cuh"
#include "kernels/solver_steps.hpp"
#include "platform/grid_sync.cuh"

namespace heddle::detail::gpu {

inline constexpr int panel_threads = 256;
inline constexpr int panel_warps = panel_threads / warp_threads;

/// A candidate for pivot, or the largest part in a slice of a column.
struct Ranked {
  double rank;
  Index row;
};

template <class T>
struct Message {
  Ranked head;
  T values[largest_whole_edge];
};

struct Slicing {
  Index rows;  ///< In each slice but the last.
  bool is_in_shared;
};

template <class T>
class Slice {
 public:
  /// The slice itself follows this in shared memory.
  struct Shared {
    Message<T> messages[2][2];  ///< For a grid of one block.
    Ranked by_warp[panel_warps];
    T row[largest_whole_edge];
  };

  __device__ Slice(const Factor& call, Index item, Slicing slicing)
      : a_(call.a.item(item)),
        slicing_(slicing),
        first_(blockIdx.x * slicing.rows),
        end_(std::min(first_ + slicing.rows, a_.rows)),
        messages_(gridDim.x > 1 ? static_cast<Message<T>*>(call.workspace) : shared().messages[0]),
        data_(slicing.is_in_shared ? reinterpret_cast<T*>(&shared() + 1) : &a_.at<T>(first_, 0)),
        down_(slicing.is_in_shared ? 1 : a_.row_stride),
        across_(slicing.is_in_shared ? slicing.rows | 1 : a_.col_stride) {}

  static __device__ Shared& shared() { return *reinterpret_cast<Shared*>(dynamic_shared()); }
  static __device__ int warps() { return static_cast<int>(blockDim.x) / warp_threads; }

  [[nodiscard]] __device__ int cols() const { return static_cast<int>(a_.cols); }
  [[nodiscard]] __device__ Index first() const { return first_; }
  [[nodiscard]] __device__ Index end() const { return end_; }
  [[nodiscard]] __device__ bool holds(Index i) const { return i >= first_ && i < end_; }
  [[nodiscard]] __device__ unsigned block_of(Index i) const { return static_cast<unsigned>(i / slicing_.rows); }
  /// `i` counts from the top of the panel.
  [[nodiscard]] __device__ T& at(Index i, int j) const { return data_[(i - first_) * down_ + j * across_]; }

  /// Calls f(i) for this thread's rows, from row `least` down. A row always belongs to the same thread.
  template <class F>
  __device__ __forceinline__ void for_own_rows(Index least, F f) const {
    for (Index i = first_ + thread_index(); i < end_; i += blockDim.x) {
      if (i >= least) f(i);
    }
  }

  __device__ void load() const {
    for_each_element([&](Index i, int j) { at(i, j) = a_.at<T>(i, j); });
  }
  __device__ void store() const {
    for_each_element([&](Index i, int j) { a_.at<T>(i, j) = at(i, j); });
    __syncthreads();
  }

  /// Columns take turns with two sets of messages, since a block may post its next while others still read its last.
  [[nodiscard]] __device__ Message<T>& message(int j, unsigned block) const {
    return messages_[j % 2 * (gridDim.x + 1) + block];
  }
  /// A copy of row j, from before this column's step.
  [[nodiscard]] __device__ const T* top_row(int j) const { return message(j, gridDim.x).values; }

  /// Posts row j too, and waits until all blocks have posted.
  __device__ void exchange(int j) const {
    for (int c = thread_index(); c < cols() && holds(j); c += static_cast<int>(blockDim.x))
      message(j, gridDim.x).values[c] = at(j, c);
    gridDim.x > 1 ? sync_grid() : __syncthreads();
  }

  /// The highest of all threads' values, or the one with the first row among equals. It has one block barrier.
  static __device__ Ranked highest_in_block(Ranked own) {
    own = over_warp(own, higher);
    if (lane_index() == 0) shared().by_warp[thread_index() / warp_threads] = own;
    __syncthreads();
    for (int warp = 0; warp < warps(); ++warp) own = higher(own, shared().by_warp[warp]);
    return own;
  }

  /// The same among the heads of column j's messages. A whole warp calls it.
  [[nodiscard]] __device__ Ranked highest_posted(int j) const {
    Ranked own = message(j, 0).head;
    for (unsigned block = lane_index(); block < gridDim.x; block += warp_threads)
      own = higher(own, message(j, block).head);
    return over_warp(own, higher);
  }

  static __device__ Ranked higher(Ranked a, Ranked b) {
    return b.rank > a.rank || (b.rank == a.rank && b.row < a.row) ? b : a;
  }

 private:
  template <class F>
  __device__ __forceinline__ void for_each_element(F f) const {
    if (!slicing_.is_in_shared) return;
    for_own_rows(0, [&](Index i) {
#pragma unroll 8
      for (int j = 0; j < cols(); ++j) f(i, j);
    });
  }

  Operand a_;
  Slicing slicing_;
  Index first_;
  Index end_;
  Message<T>* messages_;
  T* data_;
  Index down_;
  Index across_;
};

template <class T>
void launch_panel(void (*kernel)(Factor, Slicing), const Factor& call, const Target& target) {
  constexpr int slice_bytes = platform::most_shared_bytes - (11 << 10);
  constexpr int header_bytes = sizeof(typename Slice<T>::Shared);
  const Index rows = call.a.rows;
  const Index bytes_per_row = call.a.cols * Index{sizeof(T)};
  const Index room = slice_bytes / bytes_per_row - 1;
  Index blocks = 1;
  if (platform::has_cooperative_launch && rows > std::min<Index>(room, 2 * panel_threads))
    blocks = std::min<Index>(ceil_div(rows, std::min<Index>(room, panel_threads)), target.chip.multiprocessors);
  // A large batch fills the GPU with a block for each item. Otherwise tall items take the whole grid in turn.
  if (call.batch >= blocks) blocks = 1;
  const Slicing slicing{ceil_div(rows, blocks), ceil_div(rows, blocks) <= room};
  const Grid grid{
      .blocks = ceil_div(rows, slicing.rows),
      .threads = static_cast<int>(std::min<Index>(round_up(slicing.rows, warp_threads), panel_threads)),
      .shared_bytes = header_bytes + (slicing.is_in_shared ? static_cast<int>((slicing.rows | 1) * bytes_per_row) : 0),
      .batch = blocks == 1 ? call.batch : 1,
      .is_cooperative = blocks > 1,
      .most_shared_bytes = header_bytes + slice_bytes};
  if (blocks == 1) return launch_dependent(kernel, grid, target, call, slicing);
  in_turn(call, [&](const Factor& one) { launch(kernel, grid, target, one, slicing); });
}

}  // namespace heddle::detail::gpu
