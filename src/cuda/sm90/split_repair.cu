// Computes in plain FP32 the elements of C that the split's guard left unwritten.

#include "cuda/sm90/overlap.cuh"
#include "cuda/sm90/split_steps.hpp"
#include "cuda/sm90/tiled/fma_core.cuh"
#include "cuda/sm90/tiled/tile.cuh"

namespace heddle::detail::cuda::sm90 {
namespace {

// Up to this many refusals in a tile, separate dot products beat computing the tile whole.
constexpr int most_dots = 64;

// Run by a whole warp.
template <class T>
__device__ void repair_element(const Matmul& call, const Blend<T>& blend, int i, int j) {
  T sum{};
#pragma unroll 8
  for (Index l = lane_index(); l < call.k(); l += warp_threads) {
    sum = multiply_add(conjugate_if(call.a.conjugated, call.a.at<T>(i, l)), conjugate_if(call.b.conjugated, call.b.at<T>(l, j)), sum);
  }
  for (int apart = 1; apart < warp_threads; apart *= 2) sum = sum + from_lane(sum, lane_index() ^ apart);
  if (lane_index() == 0) blend.update(call.c, i, j, sum);
}

template <class Core>
__global__ __launch_bounds__(tiled_threads, Tiled<Core>::resident_blocks) void repair(const __grid_constant__ Matmul call,
                                                                                      Work work, Refusals refusals) {
  __shared__ int count;
  __shared__ int2 places[most_dots];
  await_earlier_kernels();
  if (*refusals.any == 0) return;
  const Blend<typename Core::Element> blend(call.alpha, call.beta);
  for (auto index = static_cast<int>(blockIdx.x); index < work.count(); index += static_cast<int>(gridDim.x)) {
    const Unit unit = work[index];
    if (thread_index() == 0) count = 0;
    __syncthreads();
    constexpr int down = Core::rows / Refusals::word_rows;
    for (int word = thread_index(); word < down * Core::cols; word += tiled_threads) {
      const int i = unit.i0 + word % down * Refusals::word_rows;
      const int j = unit.j0 + word / down;
      std::uint32_t rows = i < call.m() && j < call.n() ? refusals.word(i, j) : 0;
      if (rows == 0) continue;
      for (int slot = atomicAdd(&count, __popc(rows)); rows != 0 && slot < most_dots; ++slot, rows &= rows - 1) {
        places[slot] = {i + __ffs(static_cast<int>(rows)) - 1, j};
      }
    }
    __syncthreads();
    if (count > most_dots) {
      const Tiled<Core> tile(call, unit, blend);
      tile.stash(tile.sum());
      tile.store([&](int i, int j) { return (refusals.word(i, j) >> i % Refusals::word_rows & 1U) != 0; });
    } else {
      for (int slot = thread_index() / warp_threads; slot < count; slot += tiled_threads / warp_threads) {
        repair_element(call, blend, places[slot].x, places[slot].y);
      }
    }
    __syncthreads();
  }
}

template <class Core>
void launch_repair(const Matmul& call, const Refusals& refusals, const Target& target) {
  const Work work(call, {Core::rows, Core::cols}, ceil_div(call.k(), tiled_step));
  const Index blocks = std::min(work.count(), target.chip.multiprocessors * Tiled<Core>::resident_blocks);
  launch_early(repair<Core>, {blocks, tiled_threads, Tiled<Core>::shared_bytes}, target, call, work, refusals);
}

}  // namespace

void repair_refusals(const Matmul& call, const Refusals& refusals, const Target& target) {
  if (call.a.type == Type::f32) return launch_repair<FmaCore<f32, 128, 128>>(call, refusals, target);
  launch_repair<FmaCore<Complex<float>, 64, 64>>(call, refusals, target);
}

}  // namespace heddle::detail::cuda::sm90
