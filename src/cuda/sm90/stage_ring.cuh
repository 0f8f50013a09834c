/// The ring of stages in shared memory, which carries operands and work tiles from the producer to the consumers.
#pragma once

#include "cuda/emulation/byte_planes.hpp"
#include "cuda/gemm/tile_scheduler.hpp"
#include "cuda/sm90/ptx.cuh"
#include "cuda/sm90/tensor_map.hpp"
#include "gpu/launch.cuh"

namespace heddle::detail::gpu::sm90 {

inline constexpr int consumer_threads = 2 * warpgroup_threads;
inline constexpr int consumer_warps = consumer_threads / warp_threads;

/// The columns of a tile. Each consumer warpgroup takes half.
inline constexpr int pipeline_cols = 128;
inline constexpr int box_lines = 64;

/// A batch of operands, each with a row for each line.
struct Layers {
  Layers(const Operand& x, Index items) : first(x), count(x.batch_stride != 0 ? items : 1) {}
  explicit Layers(const BytePlanes& x) : Layers(x.layers(), Index{x.steps()} * x.planes) {}

  Operand first;
  Index count;
};

/// An operand as TMA loads it. A panel is some rows of A or columns of B, by row_bytes of k.
///
/// It is a run of TMA boxes, whose rows hold row_bytes each. If the operand is k-major, a row is one line, and a box
/// is all that one block loads. If not, a row is one value of k for neighbouring lines. The swizzle moves the 16-byte
/// chunk c of row r to c ^ r % 8.
struct TmaOperand {
  TmaOperand(const Layers& x, int lines_of_block)
      : k_major(x.first.col_stride == 1),
        layered(x.count > 1),
        lines(k_major ? lines_of_block : static_cast<int>(row_bytes / size_of(x.first.type))),
        map(tensor_map(k_major ? x.first.transposed() : x.first, x.count, lines, true)) {}

  [[nodiscard]] __device__ TensorCoord corner(int line, int l, int layer) const {
    return {k_major ? l : line, k_major ? line : l, layered ? layer : 0};
  }

  bool k_major;
  bool layered;
  int lines;  ///< In one box.
  CUtensorMap map;
};

/// The coordinates of one stage's panels in the two operands.
struct PanelCoord {
  int l;
  int a_layer;
  int b_layer;
};

/// One thread's view of the ring, for panels of A with `Lines` lines. A stage is "full" when its bytes have arrived,
/// and "empty" when every consumer warp of the cluster has released it. A panel's last box may have lines to spare.
template <int Lines, int Stages>
class StageRing {
  static constexpr int a_bytes = static_cast<int>(round_up(Lines, box_lines)) * row_bytes;
  static constexpr int stage_bytes = a_bytes + pipeline_cols * row_bytes;

 public:
  static constexpr int lines = Lines;
  static constexpr int data_bytes = Stages * stage_bytes;

  struct Control {
    std::uint64_t full[Stages];
    std::uint64_t empty[Stages];
    WorkTile work_tiles[Stages];  ///< Valid for the first stage of each work tile.
  };

  struct Stage {
    SharedAddress a;
    SharedAddress b;
    Barrier empty;
  };

  __device__ StageRing(SharedAddress data, Control& control, int cluster)
      : data_(data), control_(control), cluster_(cluster) {}

  __device__ void init() const {
    for (int stage = 0; stage < Stages; ++stage) {
      full(stage).init(1);
      empty(stage).init(consumer_warps * arrivals_per_warp * cluster_);
    }
    fence_barrier_init();
  }

  [[nodiscard]] __device__ SharedAddress data() const { return data_; }

  /// For the producer warp: publishes the work tile that the next stages belong to.
  __device__ void publish(const WorkTile& work) const {
    await_room();
    if (!is_elected()) return;
    control_.work_tiles[state_.index] = work;
    if (work.steps == 0) full(state_.index).arrive_expecting(0);
  }

  /// For the producer warp: refills the next stage. The blocks of a cluster each fetch half of A's panel, for both.
  __device__ void fill(const TmaOperand& a, const TmaOperand& b, int a_line, int b_line, PanelCoord source, int rank) {
    await_room();
    const Barrier landed = full(state_.index);
    const Stage stage = advance();
    const int a_lines = a.k_major ? Lines : a_bytes / row_bytes;
    if (is_elected()) landed.arrive_expecting((a_lines + pipeline_cols) * row_bytes);
#pragma unroll 1
    for (int line = rank * a.lines; line < Lines; line += cluster_ * a.lines) {
      const TensorCoord corner = a.corner(a_line + line, source.l, source.a_layer);
      if (cluster_ == 1) {
        if (is_elected()) tma_load(stage.a + line * row_bytes, a.map, corner, landed);
      } else {
        if (is_elected()) tma_load_multicast(stage.a + line * row_bytes, a.map, corner, landed);
      }
    }
#pragma unroll 1
    for (int line = 0; line < pipeline_cols; line += b.lines) {
      const TensorCoord corner = b.corner(b_line + line, source.l, source.b_layer);
      if (is_elected()) tma_load(stage.b + line * row_bytes, b.map, corner, landed);
    }
  }

  /// For the producer warp: ends the kernel's work. A block must not exit while its neighbour can still release its
  /// stages.
  __device__ void close() {
    publish({});
#pragma unroll 1
    for (int stage = 1; cluster_ > 1 && stage < Stages; ++stage) {
      state_.advance();
      await_room();
    }
  }

  /// For consumers: waits for the next work tile.
  [[nodiscard]] __device__ WorkTile next_work() const {
    full(state_.index).wait(state_.parity);
    WorkTile work = control_.work_tiles[state_.index];
    // The shuffle tells the compiler that the mainloop's trip count is uniform across the warp.
    work.steps = __shfl_sync(full_mask, work.steps, 0);
    return work;
  }

  /// For consumers: waits for the next stage.
  __device__ Stage take() {
    full(state_.index).wait(state_.parity);
    return advance();
  }

  /// Called by whole consumer warps.
  __device__ void release(const Stage& stage) const { stage.empty.arrive_as_warp(cluster_); }

 private:
  [[nodiscard]] __device__ Barrier full(int stage) const { return {shared_address(&control_.full[stage])}; }
  [[nodiscard]] __device__ Barrier empty(int stage) const { return {shared_address(&control_.empty[stage])}; }

  // Waiting on the opposite parity passes at once in the first round.
  __device__ void await_room() const { empty(state_.index).wait(state_.parity ^ 1); }

  __device__ Stage advance() {
    const SharedAddress start = data_ + state_.index * stage_bytes;
    const Stage stage{start, start + a_bytes, empty(state_.index)};
    state_.advance();
    return stage;
  }

  SharedAddress data_;
  Control& control_;
  int cluster_;
  PipelineState<Stages> state_;
};

}  // namespace heddle::detail::gpu::sm90
