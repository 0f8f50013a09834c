/// The kernel around the tensor-core mainloop, with one block for each work tile.
///
/// A Product class supplies the arithmetic. It has:
/// - the types Warp (a WarpTile), Extra (its own kernel parameters) and Output (void unless it writes C);
/// - a static tile(params, work), which computes the work tile and writes the part of the result that lies inside C.
#pragma once

#include "cuda/sm80/mainloop.cuh"

namespace heddle::detail::gpu::sm80 {

template <class Extra>
struct KernelParams {
  PanelSource a;
  PanelSource b;
  Extra extra;
  Matmul call;
  TileScheduler scheduler;
  SquareFlags only;  ///< If set, squares of C whose flag is 0 are skipped.
};

/// C = beta C, in one tile.
template <class T>
__device__ void scale_tile(const Matmul& call, Tile tile, const WorkTile& work) {
  const Epilogue<T> epilogue(call.alpha, call.beta);
  if (epilogue.is_noop()) return;
  const Operand c = call.c.item(work.output);
#pragma unroll 1
  for (int e = thread_index(); e < tile.rows * tile.cols; e += block_threads) {
    const int i = work.i0 + e % tile.rows;
    const int j = work.j0 + e / tile.rows;
    if (i < c.rows && j < c.cols) epilogue.update(c, i, j, {});
  }
}

template <class Product>
__global__ __launch_bounds__(block_threads,
                             1) void multiply(const __grid_constant__ KernelParams<typename Product::Extra> params) {
  const Tile tile = params.scheduler.tile();
  const WorkTile work = params.scheduler[static_cast<int>(blockIdx.x)];
  if (!params.call.c.band.meets(work.i0, work.j0, tile.rows, tile.cols)) return;
  if (resolved(params.call.alpha).is(0)) {
    if constexpr (!std::is_void_v<typename Product::Output>)
      scale_tile<typename Product::Output>(params.call, tile, work);
  } else if (params.only.bytes == nullptr || params.only.at(work.i0, work.j0) != 0) {
    Product::tile(params, work);
  }
}

/// Launches `call`, whose k takes `steps` steps, with the plan's tile and split-k.
template <class Product>
void launch_product(const Matmul& call, const Plan& plan, Index steps, const PanelSource& a, const PanelSource& b,
                    const typename Product::Extra& extra, const Target& target, const SquareFlags& only = {}) {
  const TileScheduler scheduler(call, plan.tile, steps, plan.split_k);
  const int shared_bytes = ring_bytes({Product::Warp::tile_rows, Product::Warp::tile_cols});
  launch(multiply<Product>, {scheduler.count(), block_threads, shared_bytes}, target,
         KernelParams<typename Product::Extra>{a, b, extra, call, scheduler, only});
}

}  // namespace heddle::detail::gpu::sm80
