/// The Hopper pipeline. Blocks persist and take tiles of C in turn. In each, one producer thread streams operands
/// through a ring in shared memory, and two warpgroups of consumers do the arithmetic.
///
/// The arithmetic is a Consumer class, with:
///   Output, Stages (a Ring), scratch_bytes, and Extra (its own kernel parameters);
///   a constructor from (call, extra, scratch), which each consumer thread runs once;
///   tile(ring, steps, i0, j0), which takes `steps` stages and writes one tile of C, or nothing if that lies outside C;
///   finish().
#pragma once

#include "cuda/sm90/ring.cuh"
#include "cuda/sm90/tile_order.hpp"
#include "kernels/blend.hpp"

namespace heddle::detail::cuda::sm90 {

inline constexpr int pipeline_threads = consumer_threads + group_threads;
inline constexpr int swizzle_period = 8 * row_bytes;

/// This consumer warp's number, in a form that the compiler knows to be the same across the warp.
__device__ inline int warp_index() { return __shfl_sync(whole_warp, thread_index() / warp_threads, 0); }

template <class Consumer>
struct PipelineArguments {
  CUtensorMap a;
  CUtensorMap b;
  typename Consumer::Extra extra;
  Matmul call;
  TileOrder order;  ///< Of the tiles that whole clusters compute.
  int steps;
};

template <class T>
__device__ void scale_output(const Operand& c, const Blend<T>& blend) {
  for (Index j = blockIdx.x; j < c.cols; j += gridDim.x) {
    for (Index i = threadIdx.x; i < c.rows; i += blockDim.x) blend.update(c, i, j, {});
  }
}

template <class Consumer>
__global__ __cluster_dims__(Consumer::Stages::cluster, 1, 1)
    __launch_bounds__(pipeline_threads,
                      1) void pipeline(const __grid_constant__ PipelineArguments<Consumer> arguments) {
  using Stages = typename Consumer::Stages;
  constexpr int cluster = Stages::cluster;
  // The warpgroups share 64 K registers.
  constexpr int producer_registers = 40;
  constexpr int consumer_registers = 232;

  // An alpha in device memory is first seen here.
  const Blend<typename Consumer::Output> blend(arguments.call.alpha, arguments.call.beta);
  if (blend.idle()) return;
  if (!blend.reads_operands()) return scale_output(arguments.call.c, blend);

  extern __shared__ std::byte shared[];
  const SharedAddress data = (shared_address(shared) + swizzle_period - 1) / swizzle_period * swizzle_period;
  const SharedAddress scratch = data + Stages::data_bytes;
  Stages ring(data, scratch + Consumer::scratch_bytes);
  if (thread_index() == 0) ring.init();
  sync_cluster();

  const int rank = static_cast<int>(blockIdx.x % cluster);
  const auto for_each_tile = [&](auto f) {
    const int clusters = static_cast<int>(gridDim.x / cluster);
    for (int index = static_cast<int>(blockIdx.x / cluster); index < arguments.order.count(); index += clusters) {
      const TileOrder::Tile tile = arguments.order[index];
      constexpr int height = Stages::PanelA::lines;
      constexpr int width = Stages::PanelB::lines;
      // The blocks of a cluster skip together.
      if (!arguments.call.c.band.meets(tile.row * height, tile.col * cluster * width, height, cluster * width))
        continue;
      f(tile.row * height, (tile.col * cluster + rank) * width);
    }
  };

  if (warp_index() >= consumer_warps) {
    lower_registers<producer_registers>();
    if (thread_index() == consumer_threads) {
      for_each_tile([&](int i0, int j0) {
        for (int step = 0; step < arguments.steps; ++step) ring.fill(arguments.a, arguments.b, i0, j0, step, rank);
      });
    }
    __syncwarp();
    sync_cluster();
  } else {
    raise_registers<consumer_registers>();
    Consumer consumer(arguments.call, arguments.extra, scratch);
    for_each_tile([&](int i0, int j0) { consumer.tile(ring, arguments.steps, i0, j0); });
    consumer.finish();
    // A block must outlive its neighbours' arrivals at its barriers.
    sync_cluster();
  }
}

/// Runs `call` with its operands read from `a` and `b`, which have a row for each line and suit TMA.
template <class Consumer>
void launch_pipeline(const Matmul& call, const Operand& a, const Operand& b, const typename Consumer::Extra& extra,
                     const Target& target) {
  using Stages = typename Consumer::Stages;
  using A = typename Stages::PanelA;
  using B = typename Stages::PanelB;
  // About the side of the square of C that an H100 has in flight.
  constexpr int band_rows = 2048;

  const TileOrder order{static_cast<int>(ceil_div(call.m(), A::lines)),
                        static_cast<int>(ceil_div(call.n(), B::lines * Stages::cluster)), band_rows / A::lines};
  const auto steps = static_cast<int>(ceil_div(a.cols, A::depth));
  const Index clusters = std::min(order.count(), target.chip.multiprocessors / Stages::cluster);
  const Grid grid{clusters * Stages::cluster, pipeline_threads,
                  swizzle_period + Stages::data_bytes + Consumer::scratch_bytes + Stages::barrier_bytes};
  launch(pipeline<Consumer>, grid, target,
         PipelineArguments<Consumer>{A::map_of(a), B::map_of(b), extra, call, order, steps});
}

}  // namespace heddle::detail::cuda::sm90
