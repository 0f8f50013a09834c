#include "gpu/band_tiles.hpp"
#include "gpu/kernels.hpp"
#include "gpu/launch.cuh"
#include "kernels/level2.hpp"

namespace heddle::detail::gpu {
namespace {

// A thread takes one row of a tile.
constexpr int update_threads = 256;
template <class T>
constexpr int tile_width = 64 / sizeof(T);
template <class T>
using Tiles = BandTiles<update_threads, tile_width<T>>;

template <class T, bool Interior>
__device__ __forceinline__ void update_row(const RankUpdater<T>& updater, const Operand& a, Index i, Index j0,
                                           typename RankUpdater<T>::Terms* columns) {
  // The row's stored columns, from the tile's first.
  const int first = near_offset(i - a.band.below - j0);
  const int end = i < a.rows ? near_offset(std::min(a.cols, i + a.band.above + 1) - j0) : 0;
  const int diagonal = near_offset(i - j0);
  const auto wanted = [&](int c) { return Interior || (c >= first && c < end); };
  RowWalker<T> loads(a, i, j0, 1);
  RowWalker<T> stores = loads;
  T old[tile_width<T>];
#pragma unroll
  for (int c = 0; c < tile_width<T>; ++c) {
    const T* element = loads.next();
    old[c] = wanted(c) ? *element : T{};
  }
  const auto row = updater.row(std::min(i, a.rows - 1));
  if (thread_index() < tile_width<T> && j0 + thread_index() < a.cols)
    columns[thread_index()] = updater.column(j0 + thread_index());
  __syncthreads();
#pragma unroll
  for (int c = 0; c < tile_width<T>; ++c) {
    T* element = stores.next();
    if (wanted(c)) *element = updater.updated(old[c], row, columns[c], !Interior && c == diagonal);
  }
  __syncthreads();
}

template <class T>
__global__ __launch_bounds__(update_threads, 4) void update_tiles(const __grid_constant__ RankUpdate call,
                                                                  Tiles<T> tiles) {
  __shared__ typename RankUpdater<T>::Terms columns[tile_width<T>];
  wait_for_prior_grid();
  for_each_item(call.batch, [&](Index item) {
    tiles.visit(blockIdx.x, [&](Index i0, Index j0) {
      const RankUpdater<T> updater(call, item);
      if (updater.is_noop()) return;
      const Operand a = call.a.item(item);
      if (tiles.is_interior(a, i0, j0)) return update_row<T, true>(updater, a, i0 + thread_index(), j0, columns);
      update_row<T, false>(updater, a, i0 + thread_index(), j0, columns);
    });
  });
}

}  // namespace

void run(const RankUpdate& call, const Target& target) {
  with_blas_type(call.a.type, [&]<class T>(T) {
    const Tiles<T> tiles(call.a);
    launch_dependent(update_tiles<T>, unclamped({tiles.count(), update_threads, 0, call.batch}), target, call, tiles);
  });
}

}  // namespace heddle::detail::gpu
