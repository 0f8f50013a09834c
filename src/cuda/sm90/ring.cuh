/// The stages in shared memory that carry operands from the producer to the consumers.
#pragma once

#include "cuda/launch.cuh"
#include "cuda/sm90/ptx.cuh"
#include "cuda/sm90/tensor_map.hpp"

namespace heddle::detail::cuda::sm90 {

inline constexpr int group_threads = 128;
inline constexpr int consumer_threads = 2 * group_threads;
inline constexpr int consumer_warps = consumer_threads / warp_threads;

/// One operand's part of a stage: `Lines` rows of A or columns of B, by `depth` values of k.
///
/// It is a run of TMA boxes, whose rows hold row_bytes each. If the operand is k-major, a row is one line. If not, a
/// row is one value of k for `depth` neighbouring lines. The swizzle moves the 16-byte chunk c of row r to c ^ r % 8.
template <class T, int Lines, bool KMajor>
struct Panel {
  static constexpr bool k_major = KMajor;
  static constexpr int lines = Lines;
  static constexpr int depth = row_bytes / sizeof(T);
  static constexpr int box_lines = KMajor ? 64 : depth;
  static constexpr int boxes = Lines / box_lines;
  static constexpr int bytes = Lines * row_bytes;

  /// `x` has one row for each line.
  static CUtensorMap map_of(const Operand& x) { return tensor_map(KMajor ? x.transposed() : x, box_lines); }

  /// Fetches this block's share of a panel that `Sharers` blocks need, for all of them.
  template <int Sharers>
  static __device__ void load(SharedAddress to, const CUtensorMap& map, int line0, int step, int rank, Barrier landed) {
    static_assert(boxes % Sharers == 0);
#pragma unroll
    for (int own = 0; own < boxes / Sharers; ++own) {
      const int line = (rank * (boxes / Sharers) + own) * box_lines;
      const int l = step * depth;
      load_box<Sharers>(to + line * row_bytes, map, KMajor ? l : line0 + line, KMajor ? line0 + line : l, landed);
    }
  }
};

/// One thread's position in the ring. A stage is "full" when its bytes have landed, and "free" when every consumer
/// warp of the cluster has finished with it.
template <class A, class B, int Stages, int Cluster>
class Ring {
 public:
  using PanelA = A;
  using PanelB = B;
  static constexpr int cluster = Cluster;
  static constexpr int stage_bytes = A::bytes + B::bytes;
  static constexpr int data_bytes = Stages * stage_bytes;
  static constexpr int barrier_bytes = 2 * Stages * Barrier::bytes;

  struct Stage {
    SharedAddress a;
    SharedAddress b;
    Barrier free;

    /// Called by whole warps.
    __device__ void release() const {
      __syncwarp();
      if (lane_index() < Cluster) free.arrive_in(lane_index());
    }
  };

  __device__ Ring(SharedAddress data, SharedAddress barriers) : data_(data), barriers_(barriers) {}

  __device__ void init() const {
    for (int stage = 0; stage < Stages; ++stage) {
      full(stage).init(1);
      free(stage).init(consumer_warps * Cluster);
    }
    publish_barriers();
  }

  /// For the producer: refills the next stage. The blocks of a cluster share A's panel.
  __device__ void fill(const CUtensorMap& a, const CUtensorMap& b, int i0, int j0, int step, int rank) {
    free(index_).wait(parity_ ^ 1);  // The phase before the first counts as ended.
    const Barrier landed = full(index_);
    const Stage stage = advance();
    landed.arrive_expecting(stage_bytes);
    A::template load<Cluster>(stage.a, a, i0, step, rank, landed);
    B::template load<1>(stage.b, b, j0, step, 0, landed);
  }

  /// For consumers: waits for the next stage.
  __device__ Stage take() {
    full(index_).wait(parity_);
    return advance();
  }

 private:
  [[nodiscard]] __device__ Barrier full(int stage) const { return {barriers_ + stage * Barrier::bytes}; }
  [[nodiscard]] __device__ Barrier free(int stage) const { return full(Stages + stage); }

  __device__ Stage advance() {
    const SharedAddress start = data_ + index_ * stage_bytes;
    const Stage stage{start, start + A::bytes, free(index_)};
    if (++index_ == Stages) {
      index_ = 0;
      parity_ ^= 1;
    }
    return stage;
  }

  SharedAddress data_;
  SharedAddress barriers_;
  int index_ = 0;
  int parity_ = 0;
};

}  // namespace heddle::detail::cuda::sm90
