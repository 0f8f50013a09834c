// Computes in plain arithmetic each tile of C that has a refused element, and writes those elements.

#include "cuda/gemm/tiled/run_core.cuh"
#include "cuda/sm90/launchers.hpp"
#include "cuda/sm90/tiled/tile.cuh"

namespace heddle::detail::gpu::sm90 {
namespace {

template <class Core>
__global__ __launch_bounds__(tiled_threads<Core>,
                             Core::resident_blocks) void repair(const __grid_constant__ Matmul call,
                                                                TileScheduler scheduler, Refusals refusals) {
  __shared__ typename Tiled<Core>::Barriers barriers;
  wait_for_prior_grid();
  if (*refusals.any == 0) return;
  Tiled<Core> tile(call, barriers);
  const auto for_each_tile = [&](auto f) {
    for (unsigned index = blockIdx.x; index < scheduler.count(); index += gridDim.x) {
      WorkTile work = scheduler[static_cast<int>(index)];
      clip_to_triangle(work, call, tiled_step);
      if (work.steps > 0 && call.c.band.meets(work.i0, work.j0, Core::rows, Core::cols)) f(work);
    }
  };
  const auto produce = [&](const WorkTile& work) { tile.fetch(work, named_barrier_or<tiled_threads<Core>>()); };
  const auto consume = [&](const WorkTile& work) {
    if (!named_barrier_or<tiled_threads<Core>>(sees_refusal<Core>(call, refusals, work))) return;
    const Core core = tile.sum(work, true);
    named_barrier_sync<Core::threads>();
    tile.store_shared(core);
    tile.store(work, {call.alpha, call.beta}, [&](int i, int j) { return refusals.has(i, j); });
  };
  specialize_warps<Core>([&] { for_each_tile(produce); }, [&] { for_each_tile(consume); });
}

template <class Core>
void launch_repair(const Matmul& call, const Refusals& refusals, const Target& target) {
  const TileScheduler scheduler(call, {Core::rows, Core::cols}, ceil_div(call.k(), tiled_step));
  const Index blocks = std::min(scheduler.count(), target.chip.multiprocessors * Core::resident_blocks);
  launch_dependent(repair<Core>, {blocks, tiled_threads<Core>, Tiled<Core>::shared_bytes}, target, call, scheduler,
                   refusals);
}

}  // namespace

void repair_tiles(const Matmul& call, const Refusals& refusals, const Target& target) {
  if (target.chip.sums_in_runs)
    return with_blas_type(call.a.type, [&]<class T>(T) { launch_repair<RunCore<T>>(call, refusals, target); });
  switch (call.a.type) {
    case Type::f32: return launch_repair<FmaCore<f32, 128, 128>>(call, refusals, target);
    case Type::c32: return launch_repair<FmaCore<Complex<float>, 64, 64>>(call, refusals, target);
    case Type::f64: return launch_repair<MmaCore<f64, 128, 64>>(call, refusals, target);
    default: return launch_repair<MmaCore<Complex<double>, 64, 64>>(call, refusals, target);
  }
}

}  // namespace heddle::detail::gpu::sm90
