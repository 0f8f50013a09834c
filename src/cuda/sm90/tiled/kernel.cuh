/// The kernel that launches one block for each work tile.
#pragma once

#include "cuda/sm90/launchers.hpp"
#include "cuda/sm90/tiled/tile.cuh"
#include "gpu/launch.cuh"
#include "gpu/split_k.hpp"
#include "gpu/workspace.hpp"

namespace heddle::detail::gpu::sm90 {

__device__ __forceinline__ WorkTile work_of(int block, const Matmul& call, const TileScheduler& scheduler,
                                            int cluster) {
  WorkTile work = cluster > 1 ? scheduler.in_cluster_order(block) : scheduler[block];
  if (call.is_block_triangular()) clip_to_triangle(work = scheduler.longest_first(block, call), call, tiled_step);
  return work;
}

/// If Plain differs from Core, then Core is an emulation. When it refuses any element, Plain recomputes the tile and
/// supplies those elements.
template <class Core, class Plain>
__global__ __launch_bounds__(tiled_threads<Core>, Core::resident_blocks) void tiled(const __grid_constant__ Matmul call,
                                                                                    TileScheduler scheduler,
                                                                                    int cluster) {
  constexpr bool is_emulation = !std::is_same_v<Core, Plain>;
  __shared__ typename Tiled<Core>::Barriers barriers;
  __shared__ typename Tiled<Plain>::Barriers more_barriers;
  Tiled<Core> tile(call, barriers);
  Tiled<Plain> again(call, more_barriers);
  const auto block = static_cast<int>(blockIdx.x);
  const WorkTile work = work_of(block, call, scheduler, cluster);
  __syncthreads();
  wait_for_prior_grid();
  if (!call.c.band.meets(work.i0, work.j0, Core::rows, Core::cols)) return;
  const bool reads_operands = !resolved(call.alpha).is(0) && work.steps > 0;
  if (!reads_operands && resolved(call.beta).is(1)) return;

  const auto produce = [&] {
    tile.fetch(work, reads_operands);
    if (is_emulation && named_barrier_or<tiled_threads<Core>>() && named_barrier_or<tiled_threads<Core>>())
      again.fetch(work, true);
  };
  specialize_warps<Core>(produce, [&] {
    if (!call.beta.is(0) && block % cluster == 0) tile.prefetch(work);
    const Core core = tile.sum(work, reads_operands);
    if constexpr (!is_emulation) {
      named_barrier_sync<Core::threads>();
      tile.store_shared(core);
    } else {
      std::uint64_t refused = 0;
      if (!named_barrier_or<tiled_threads<Core>>(reads_operands && core.may_refuse()) ||
          // NOLINTNEXTLINE(bugprone-assignment-in-if-condition): it must run only after the first barrier.
          !named_barrier_or<tiled_threads<Core>>((refused = core.refusals()) != 0)) {
        tile.store_shared(core);
      } else {
        const Plain plain = again.sum(work, true);
        named_barrier_sync<Core::threads>();
        again.store_shared(plain);
        tile.store_shared(core, refused);
      }
    }
    if (cluster > 1) tile.reduce_split_k(block % cluster, cluster);
    Epilogue<typename Core::Element> epilogue(call.alpha, call.beta);
    if (!reads_operands) epilogue.alpha = {};
    tile.store(work, epilogue);
    if (cluster > 1) await_cluster();
  });
}

template <class Core, class Plain = Core>
void launch_tiles(const Matmul& call, int split_k, int cluster, const Target& target) {
  constexpr int shared_bytes = std::max(Tiled<Core>::shared_bytes, Tiled<Plain>::shared_bytes);
  const TileScheduler scheduler(call, {Core::rows, Core::cols}, ceil_div(call.k(), tiled_step), split_k);
  launch_dependent(tiled<Core, Plain>,
                   {scheduler.count(), tiled_threads<Core>, shared_bytes, 1, cluster > 1 ? cluster : 0}, target, call,
                   scheduler, cluster);
}

/// A tile and its launch.
struct TiledKernel {
  Tile tile;
  void (*launch)(const Matmul&, int split_k, int cluster, const Target&);
};

template <class Core, class Plain = Core>
inline constexpr TiledKernel tiled_kernel{{Core::rows, Core::cols}, launch_tiles<Core, Plain>};

/// Runs the plan by the one of `kernels` that has its tile.
inline void launch_tiled(std::initializer_list<TiledKernel> kernels, const Matmul& call, const Plan& plan,
                         const Target& target) {
  const TiledKernel& kernel = with_tile(kernels, plan.tile);
  run_split_k(call, plan.workspace_split_k(), target,
              [&](const Matmul& product) { kernel.launch(product, plan.split_k, plan.cluster_split_k(), target); });
}

}  // namespace heddle::detail::gpu::sm90
