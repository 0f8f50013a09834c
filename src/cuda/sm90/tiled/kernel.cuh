/// The kernel that gives each unit of work a block, and its launch.
#pragma once

#include "cuda/sm90/methods.hpp"
#include "cuda/sm90/overlap.cuh"
#include "cuda/sm90/slices.hpp"
#include "cuda/sm90/tiled/tile.cuh"
#include "cuda/workspace.hpp"

namespace heddle::detail::cuda::sm90 {

/// With a Plain core, the tile is computed again by that if any thread doubts its sums.
template <class Core, class Plain>
__global__ __launch_bounds__(tiled_threads, Tiled<Core>::resident_blocks) void tiled(const __grid_constant__ Matmul call,
                                                                                     Work work, Marks only) {
  const Unit unit = work[static_cast<int>(blockIdx.x)];
  await_earlier_kernels();
  const Blend<typename Core::Element> blend(call.alpha, call.beta);
  if (blend.idle() || !call.c.band.meets(unit.i0, unit.j0, Core::rows, Core::cols)) return;
  if (only.bytes != nullptr && only.at(unit.i0, unit.j0) == 0) return;

  const Tiled<Core> tile(call, unit, blend);
  tile.prefetch();
  const Core core = tile.sum();
  if constexpr (std::is_void_v<Plain>) {
    tile.stash(core);
  } else if (__syncthreads_or(core.arithmetic().doubts(core)) == 0) {
    tile.stash(core);
  } else {
    const Tiled<Plain> again(call, unit, blend);
    again.stash(again.sum());
  }
  tile.store([](int /*i*/, int /*j*/) { return true; });
}

template <class Core, class Plain = void>
void launch_tiles(const Matmul& call, int slices, const Marks& only, const Target& target) {
  constexpr int shared_bytes =
      std::max(Tiled<Core>::shared_bytes, Tiled<std::conditional_t<std::is_void_v<Plain>, Core, Plain>>::shared_bytes);
  const Work work(call, {Core::rows, Core::cols}, ceil_div(call.k(), tiled_step), slices);
  launch_early(tiled<Core, Plain>, {work.count(), tiled_threads, shared_bytes}, target, call, work, only);
}

/// A tile and its launch.
struct TiledKernel {
  Tile tile;
  void (*launch)(const Matmul&, int slices, const Marks&, const Target&);
};

template <class Core, class Plain = void>
inline constexpr TiledKernel tiled_kernel{{Core::rows, Core::cols}, launch_tiles<Core, Plain>};

/// Runs the plan by the one of `kernels` that has its tile.
inline void launch_tiled(std::initializer_list<TiledKernel> kernels, const Matmul& call, const Plan& plan,
                         const Target& target) {
  const TiledKernel& kernel = with_tile(kernels, plan.tile);
  if (plan.slices == 1) return kernel.launch(call, 1, {}, target);
  run_in_blocks(
      call, target, [&](const Matmul& block) { return Slices(block, plan.slices).bytes(); },
      [&](const Matmul& block, std::byte* workspace) {
        Slices(block, plan.slices, workspace).run(target, [&](const Matmul& product) {
          kernel.launch(product, plan.slices, {}, target);
        });
      });
}

}  // namespace heddle::detail::cuda::sm90
