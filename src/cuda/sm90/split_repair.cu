// Computes in plain FP32 the elements of C that the split's guard left unwritten.

#include "cuda/launch.cuh"
#include "cuda/sm90/split_steps.hpp"

namespace heddle::detail::cuda::sm90 {
namespace {

constexpr int edge = general_tile_edge;
constexpr int repair_warps = general_tile_threads / warp_threads;

// Up to this many refusals in a tile, separate dot products beat computing the tile whole.
constexpr int most_dots = 32;
constexpr int blocks_per_multiprocessor = 3;

// Run by a whole warp.
__device__ void repair_element(const Matmul& call, Index i, Index j) {
  float sum = 0;
#pragma unroll 8
  for (Index l = lane_index(); l < call.k(); l += warp_threads) {
    sum = multiply_add(call.a.at<float>(i, l), call.b.at<float>(l, j), sum);
  }
  for (int apart = 1; apart < warp_threads; apart *= 2) sum += __shfl_xor_sync(whole_warp, sum, apart);
  if (lane_index() == 0) Blend<float>(call.alpha, call.beta).update(call.c.at<float>(i, j), sum);
}

__device__ void repair_elements(const Matmul& call, const unsigned long long* columns, Index i0, Index j0) {
  int seen = 0;
  for (int j = 0; j < edge; ++j) {
    for (unsigned long long rows = columns[j]; rows != 0; rows &= rows - 1) {
      if (seen++ % repair_warps != thread_index() / warp_threads) continue;
      repair_element(call, i0 + __ffsll(static_cast<long long>(rows)) - 1, j0 + j);
    }
  }
}

__global__ __launch_bounds__(general_tile_threads,
                             blocks_per_multiprocessor) void repair(const __grid_constant__ Matmul call,
                                                                    Refusals refusals) {
  if (*refusals.any == 0) return;
  using Tile = MatmulTile<float>;
  __shared__ Tile::Shared shared;
  BlockTeam<Tile::Registers> team;
  const TileGrid tiles(call);
  for (Index tile = blockIdx.x; tile < tiles.count; tile += gridDim.x) {
    const unsigned long long* columns = refusals.of_tile(tile);
    const int own = __popcll(columns[lane_index()]) + __popcll(columns[lane_index() + warp_threads]);
    const int refused = __reduce_add_sync(whole_warp, own);
    if (refused > most_dots) {
      Tile::run(team, shared, call, tiles.first_row(tile), tiles.first_col(tile),
                [&](int i, int j) { return (columns[j] >> i & 1U) != 0; });
    } else if (refused > 0) {
      repair_elements(call, columns, tiles.first_row(tile), tiles.first_col(tile));
    }
  }
}

}  // namespace

void repair_refusals(const Matmul& call, const Refusals& refusals, const Target& target) {
  const Index resident = Index{target.chip.multiprocessors} * blocks_per_multiprocessor;
  launch(repair, {std::min(TileGrid(call).count, resident), general_tile_threads}, target, call, refusals);
}

}  // namespace heddle::detail::cuda::sm90
