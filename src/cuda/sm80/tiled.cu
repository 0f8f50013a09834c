// Products in plain arithmetic, with one block for each work tile. The same threads copy the panels and run a Core.

#include "cuda/gemm/tiled/run_core.cuh"
#include "cuda/gemm/tiled/tile_epilogue.cuh"
#include "cuda/sm80/launchers.hpp"
#include "gpu/split_k.hpp"

namespace heddle::detail::gpu::sm80 {
namespace {

template <class Core>
class Mainloop {
  using T = typename Core::Element;
  static constexpr int stage_elements = Core::PanelA::elements + Core::PanelB::elements;

 public:
  static constexpr int shared_bytes = ring_stages * stage_elements * sizeof(T);

  __device__ Mainloop(const Matmul& call, const WorkTile& work)
      : a_(Lines<T>::of(call.a.item(work.item), work.i0, Index{work.first_step} * tiled_step)),
        b_(Lines<T>::of(call.b.item(work.item).transposed(), work.j0, Index{work.first_step} * tiled_step)),
        depth_(depth_of(call, work)) {}

  __device__ __forceinline__ void run(Core& core) {
    // The first rounds only fill the ring.
#pragma unroll 1
    for (int step = 1 - ring_stages; step * Core::depth < depth_; ++step) {
      cp_async_wait<ring_stages - 2>();
      __syncthreads();
      fetch(step + ring_stages - 1);
      if (step >= 0) accumulate(core, stage(step), depth_ - step * Core::depth);
    }
  }

 private:
  static __device__ T* stage(int step) {
    return reinterpret_cast<T*>(dynamic_shared()) + step % ring_stages * stage_elements;
  }

  __device__ __forceinline__ void fetch(int step) {
    if (const int left = depth_ - step * Core::depth; left > 0) {
      Core::PanelA::fetch(shared_address(stage(step)), a_, left);
      Core::PanelB::fetch(shared_address(stage(step) + Core::PanelA::elements), b_, left);
    }
    cp_async_commit();
  }

  __device__ __forceinline__ void accumulate(Core& core, const T* a, int left) const {
    const T* b = a + Core::PanelA::elements;
    const auto release = [] {};
    if constexpr (Core::PanelA::by_lines) {
      core.template accumulate<false, false>(a, b, left, release);
    } else if (a_.k_major) {
      b_.k_major ? core.template accumulate<true, true>(a, b, left, release)
                 : core.template accumulate<true, false>(a, b, left, release);
    } else {
      b_.k_major ? core.template accumulate<false, true>(a, b, left, release)
                 : core.template accumulate<false, false>(a, b, left, release);
    }
  }

  Lines<T> a_;
  Lines<T> b_;
  int depth_;
};

// If `refusals` are set, it writes only the refused elements.
template <class Core>
__global__ __launch_bounds__(Core::threads, 2) void tiled(const __grid_constant__ Matmul call, TileScheduler scheduler,
                                                          Refusals refusals) {
  const bool repairs = refusals.bits != nullptr;
  if (repairs && *refusals.any == 0) return;
  const WorkTile work = scheduler[static_cast<int>(blockIdx.x)];
  const Epilogue<typename Core::Element> epilogue(call.alpha, call.beta);
  if (epilogue.is_noop() || !call.c.band.meets(work.i0, work.j0, Core::rows, Core::cols)) return;
  if (repairs && __syncthreads_or(sees_refusal<Core>(call, refusals, work)) == 0) return;

  Core core(call.a.conjugated != call.b.conjugated);
  // An array of pointers to operands that are not needed may be null.
  if (epilogue.reads_operands()) Mainloop<Core>(call, work).run(core);
  __syncthreads();
  const TileEpilogue<Core> tile(call);
  tile.store_shared(core);
  if (repairs) return tile.store(work, epilogue, [&](int i, int j) { return refusals.has(i, j); });
  tile.store(work, epilogue);
}

template <class Core>
void launch_tiles(const Matmul& call, int split_k, const Refusals& refusals, const Target& target) {
  const TileScheduler scheduler(call, {Core::rows, Core::cols}, ceil_div(call.k(), tiled_step), split_k);
  constexpr int shared_bytes = std::max(Mainloop<Core>::shared_bytes, TileEpilogue<Core>::sums_bytes);
  launch(tiled<Core>, {scheduler.count(), Core::threads, shared_bytes}, target, call, scheduler, refusals);
}

struct TiledKernel {
  Tile tile;
  void (*launch)(const Matmul&, int split_k, const Refusals&, const Target&);
};

template <template <class, int, int> class Core, class T, int Rows, int Cols>
constexpr TiledKernel by{{Rows, Cols}, launch_tiles<Core<T, Rows, Cols>>};

template <class T, int Rows, int Cols>
using Fma = FmaCore<T, Rows, Cols>;

TiledKernel kernel_for(Type type, Tile tile, const Chip& chip) {
  if (chip.sums_in_runs) {
    TiledKernel kernel{};
    with_blas_type(type,
                   [&]<class T>(T) { kernel = {{RunCore<T>::rows, RunCore<T>::cols}, launch_tiles<RunCore<T>>}; });
    return kernel;
  }
  using C32 = Complex<float>;
  using C64 = Complex<double>;
  switch (type) {
    case Type::f32: return with_tile({by<Fma, f32, 128, 64>, by<Fma, f32, 64, 64>, by<Fma, f32, 32, 32>}, tile);
    case Type::c32: return with_tile({by<Fma, C32, 64, 64>, by<Fma, C32, 32, 32>}, tile);
    case Type::f64: return with_tile({by<MmaCore, f64, 64, 64>, by<MmaCore, f64, 32, 32>}, tile);
    case Type::c64: return with_tile({by<MmaCore, C64, 64, 64>, by<MmaCore, C64, 32, 32>}, tile);
    default: return with_tile({by<Fma, i32, 64, 64>}, tile);
  }
}

}  // namespace

void launch_tiled(const Matmul& call, const Plan& plan, const Target& target) {
  const TiledKernel kernel = kernel_for(call.a.type, plan.tile, target.chip);
  run_split_k(call, plan.split_k, target,
              [&](const Matmul& product) { kernel.launch(product, plan.split_k, {}, target); });
}

void repair_tiles(const Matmul& call, const Refusals& refusals, const Target& target) {
  kernel_for(call.a.type, {call.a.type == Type::f32 ? 128 : 64, 64}, target.chip).launch(call, 1, refusals, target);
}

}  // namespace heddle::detail::gpu::sm80
