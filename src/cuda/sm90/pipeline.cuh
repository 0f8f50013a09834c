/// The warp-specialised persistent kernel. Each block computes a sequence of work tiles. One producer warp streams
/// operands through a ring of stages in shared memory, and two consumer warpgroups run the mainloop and the epilogue.
///
/// A Consumer class supplies the arithmetic. It has:
/// - the constants tile_rows, step_stages and scratch_bytes;
/// - the types Stages (a StageRing), Extra (its own kernel parameters) and Output (void unless it writes C);
/// - a static source(extra, work, stage), which locates that stage's panels;
/// - a constructor from (params, scratch), which each consumer thread runs once;
/// - tile(ring, work), which consumes the tile's stages and writes the part of the result that lies inside C;
/// - finish(), which runs after the last tile.
#pragma once

#include <bit>

#include "cuda/sm90/launchers.hpp"
#include "cuda/sm90/pacer.cuh"
#include "cuda/sm90/stage_ring.cuh"
#include "cuda/sm90/wgmma.cuh"
#include "gpu/launch.cuh"
#include "kernels/epilogue.hpp"

namespace heddle::detail::gpu::sm90 {

inline constexpr int pipeline_threads = consumer_threads + warpgroup_threads;

template <class Extra>
struct KernelParams {
  TmaOperand a;
  TmaOperand b;
  Extra extra;
  Matmul call;
  TileScheduler scheduler;  ///< Its tiles are those of whole clusters.
  SquareFlags only;         ///< If set, squares of C whose flag is 0 are skipped.
  int cluster_split_k;  ///< If over 1, each block has one work tile, and a cluster has all the slices of one tile of C.
  int step_depth;       ///< The values of k in a step, which are a power of two.
  Pace pace;
  bool may_be_idle;  ///< Whether alpha may be 0, or no square wanted.

  [[nodiscard]] constexpr int cluster() const { return scheduler.tile().cols / pipeline_cols; }

  /// Called by a whole warp. From `index` on, it passes over `skip` wanted work tiles, and returns the index of the
  /// next. Counting only the wanted ones keeps the blocks' shares equal.
  [[nodiscard]] __device__ int find(int index, int skip, bool reads_flags) const {
    if (!reads_flags && !call.is_block_triangular() && call.c.band.covers(0, 0, call.m(), call.n()))
      return index + skip;
    for (; index < scheduler.count(); index += warp_threads) {
      const unsigned wanted = __ballot_sync(
          full_mask, index + lane_index() < scheduler.count() && wants(index + lane_index(), reads_flags));
      if (skip < __popc(wanted)) return index + static_cast<int>(__fns(wanted, 0, skip + 1));
      skip -= __popc(wanted);
    }
    return index;
  }

  [[nodiscard]] __device__ WorkTile work_at(int index) const {
    WorkTile work = cluster_split_k > 1 ? scheduler.in_cluster_order(index) : scheduler[index];
    clip_to_triangle(work, call, step_depth);
    return work;
  }

  [[nodiscard]] __device__ bool wants(int index, bool reads_flags) const {
    const WorkTile work = work_at(index);
    return work.steps > 0 && call.c.band.meets(work.i0, work.j0, scheduler.tile().rows, scheduler.tile().cols) &&
           (!reads_flags || only.at(work.i0, work.j0) != 0);
  }
};

template <class T>
__device__ __noinline__ void scale_output(const Matmul& call, int items) {
  const Epilogue<T> epilogue(call.alpha, call.beta);
  for (Index column = blockIdx.x; !epilogue.is_noop() && column < call.n() * items; column += gridDim.x) {
    const Operand c = call.c.item(column / call.n());
    for (Index i = threadIdx.x; i < c.rows; i += blockDim.x) epilogue.update(c, i, column % call.n(), {});
  }
}

// Nothing before this touches the call's memory, so it all overlaps the end of the kernel before.
__device__ inline void join_stream() {
  wait_for_prior_grid();
  release_next_grid();
}

// A whole warp runs it. The shuffles tell the compiler that it stays uniform, as the operands of TMA must be.
template <class Consumer>
__device__ void produce(const KernelParams<typename Consumer::Extra>& params, typename Consumer::Stages& ring) {
  const int cluster = params.cluster();
  const int rank = static_cast<int>(blockIdx.x) % cluster;
  Pacer pacer(params.pace, cluster);
  bool has_joined = false;
  bool reads_flags = false;
  int index = 0;
  int skip = static_cast<int>(blockIdx.x) / cluster;
  while (true) {
    const int found = word_of_lane(params.find(index, skip, reads_flags), 0);
    const bool is_tile = found < params.scheduler.count();
    WorkTile work = shuffle(is_tile ? params.work_at(found) : WorkTile{}, 0);
    // The first tile is found early, on the guess that every square is wanted.
    if (!has_joined) {
      has_joined = true;
      join_stream();
      // An epilogue may make the first exception meanwhile, but it changes no flag.
      reads_flags = params.only.bytes != nullptr && __shfl_sync(full_mask, *params.only.has_exceptions, 0) != 0;
      if (reads_flags) continue;
    }
    if (!is_tile) break;
    pacer.before_tile();
    work.j0 += rank * pipeline_cols;
    ring.publish(work);
    const int a_line = work.i0 * (Consumer::Stages::lines / Consumer::tile_rows);
    const int end = (work.first_step + work.steps) * Consumer::step_stages;
#pragma unroll 1
    for (int stage = work.first_step * Consumer::step_stages; stage < end; ++stage)
      ring.fill(params.a, params.b, a_line, work.j0, Consumer::source(params.extra, work, stage), rank);
    index = found + 1;
    skip = static_cast<int>(gridDim.x) / cluster - 1;
  }
  pacer.finish();
  ring.close();
}

template <class Consumer>
__global__ __launch_bounds__(pipeline_threads,
                             1) void pipeline(const __grid_constant__ KernelParams<typename Consumer::Extra> params) {
  using Stages = typename Consumer::Stages;
  // The warpgroups share 64 K registers.
  constexpr int producer_registers = 40;
  constexpr int consumer_registers = 232;

  __shared__ typename Stages::Control control;
  extern __shared__ std::byte shared[];
  // Without the shuffle, it would be worked out again for each stage.
  const SharedAddress data = __shfl_sync(full_mask, on_swizzle_period(shared_address(shared)), 0);
  Stages ring(data, control, params.cluster());
  if (thread_index() == 0) {
    prefetch_map(params.a.map);
    prefetch_map(params.b.map);
    ring.init();
  }
  __syncthreads();
  sync_cluster_relaxed();

  if (params.may_be_idle) {
    join_stream();
    if (resolved(params.call.alpha).is(0)) {
      if constexpr (!std::is_void_v<typename Consumer::Output>)
        scale_output<typename Consumer::Output>(params.call, params.scheduler.outputs() / params.cluster_split_k);
      return;
    }
    if (!params.only.usual && *params.only.has_exceptions == 0) return;
  }

  if (warp_index() >= consumer_warps) {
    lower_registers<producer_registers>();
    if (warp_index() == consumer_warps) produce<Consumer>(params, ring);
  } else {
    raise_registers<consumer_registers>();
    join_stream();
    Consumer consumer(params, data + Stages::data_bytes);
    for (WorkTile work = ring.next_work(); work.steps > 0; work = ring.next_work()) consumer.tile(ring, work);
    consumer.finish();
  }
}

/// Whether each operand is k-major.
struct Layouts {
  bool a = true;
  bool b = true;
};

template <class T, bool AKMajor, bool BKMajor, class Sum, int Count>
__device__ __forceinline__ void start_stage(Sum (&sums)[Count], SharedAddress a, SharedAddress b, bool add) {
  wgmma_fence();
#pragma unroll
  for (int k_block = 0; k_block < row_bytes / wgmma_bytes; ++k_block) {
    wgmma<T, BKMajor, AKMajor>(sums, swizzled_descriptor<BKMajor>(b, k_block), swizzled_descriptor<AKMajor>(a, k_block),
                               add || k_block > 0);
  }
  wgmma_commit();
}

struct Nothing {
  __device__ void operator()(int /*step*/ = 0) const {}
};

/// Accumulates the next `steps` stages into the sums, which start from 0 unless `add`. While the tensor cores work,
/// it calls meanwhile(step) for each step but the first, and then late().
template <class T, class Stages, class Sum, int Count, class Meanwhile = Nothing, class Late = Nothing>
__device__ __forceinline__ void mainloop(Stages& ring, Sum (&sums)[Count], int steps, bool add, Layouts layouts = {},
                                         Meanwhile meanwhile = {}, Late late = {}) {
  const int own_b = warp_index() / 4 * box_lines * row_bytes;
  const auto start_step = [&](bool onto) {
    const auto stage = ring.take();
    const SharedAddress b = stage.b + own_b;
    if (!half_number<T> || (layouts.a && layouts.b)) {
      start_stage<T, true, true>(sums, stage.a, b, onto);
    } else if constexpr (half_number<T>) {
      if (layouts.a) {
        start_stage<T, true, false>(sums, stage.a, b, onto);
      } else {
        layouts.b ? start_stage<T, false, true>(sums, stage.a, b, onto)
                  : start_stage<T, false, false>(sums, stage.a, b, onto);
      }
    }
    return stage;
  };
  auto previous = start_step(add);
#pragma unroll 1
  for (int step = 1; step < steps; ++step) {
    const auto stage = start_step(true);
    wgmma_wait<1>();
    ring.release(previous);
    previous = stage;
    meanwhile(step);
  }
  late();
  wgmma_wait<0>();
  ring.release(previous);
  fence_operands(sums);
}

/// Uses slightly fewer clusters than the `most` if that takes no more waves, since their tiles then share more of L2.
inline Index persistent_clusters(const Matmul& call, const TileScheduler& scheduler, Index most) {
  const Index fewest = ceil_div(scheduler.count(), ceil_div(scheduler.count(), most));
  const bool is_uniform = !call.is_block_triangular() && call.c.band.covers(0, 0, call.m(), call.n());
  return is_uniform && 16 * fewest >= 15 * most ? fewest : std::min<Index>(scheduler.count(), most);
}

/// Launches `call`, whose k takes `steps` steps, with the plan's cluster size and split-k.
template <class Consumer>
void launch_pipeline(const Matmul& call, const Plan& plan, Index steps, const Layers& a, const Layers& b,
                     const typename Consumer::Extra& extra, const Target& target, const SquareFlags& only = {}) {
  const TileScheduler scheduler(call, {Consumer::tile_rows, pipeline_cols * plan.cluster}, steps, plan.split_k);
  const Index clusters = plan.reduces_in_cluster
                             ? scheduler.count()
                             : persistent_clusters(call, scheduler, target.chip.multiprocessors / plan.cluster);
  const Grid grid{.blocks = clusters * plan.cluster,
                  .threads = pipeline_threads,
                  .shared_bytes = swizzle_period + Consumer::Stages::data_bytes + Consumer::scratch_bytes,
                  .cluster = plan.cluster * plan.cluster_split_k()};
  const auto step_depth = static_cast<int>(std::bit_ceil(static_cast<std::uint64_t>(ceil_div(call.k(), steps))));
  const Pace pace = call.is_block_triangular() ? Pace{}
                                               : Pace::of(clusters, ceil_div(scheduler.count(), clusters),
                                                          ceil_div(steps, plan.split_k) * Consumer::step_stages);
  const bool may_be_idle = call.alpha.address != nullptr || call.alpha.is(0) || !only.usual;
  launch_dependent(pipeline<Consumer>, grid, target,
                   KernelParams<typename Consumer::Extra>{{a, Consumer::Stages::lines / plan.cluster},
                                                          {b, pipeline_cols},
                                                          extra,
                                                          call,
                                                          scheduler,
                                                          only,
                                                          plan.cluster_split_k(),
                                                          step_depth,
                                                          pace,
                                                          may_be_idle});
}

}  // namespace heddle::detail::gpu::sm90
