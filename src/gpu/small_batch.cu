// Batches of small products.

#include "gpu/kernels.hpp"
#include "gpu/launch.cuh"
#include "platform/small_tile.cuh"

namespace heddle::detail::gpu {
namespace {

constexpr int batch_warps = 4;
constexpr int batch_threads = batch_warps * warp_threads;

__device__ SmallOperand small_item(const Operand& x, Index item, bool used = true) {
  return {used ? x.item(item).data : nullptr, static_cast<int>(x.rows),       static_cast<int>(x.cols),
          static_cast<int>(x.row_stride),     static_cast<int>(x.col_stride), x.conjugated};
}

// Prefetches into L2. An FP32 tile's arithmetic is long enough to hide the loads of its later steps.
__device__ void prefetch_share(const SmallOperand& x, int share, int shares) {
  constexpr int line = 128 / sizeof(float);
  if (x.row_stride == 1 ? x.col_stride != x.rows : x.row_stride != x.cols || x.col_stride != 1) return;
  for (int e = (share * warp_threads + lane_index()) * line; e < x.rows * x.cols; e += shares * warp_threads * line) {
    prefetch_line(static_cast<const float*>(x.data) + e);
  }
}

// As many blocks as fit with no registers spilled.
template <class Tile>
constexpr int resident_blocks = sizeof(typename Tile::Registers) > 128 || sizeof(typename Tile::Shared) > 8192 ? 3 : 4;

// Neighbouring warps take the tiles of one item, and so share its operands in the cache.
template <class Tile, class Out>
__global__ __launch_bounds__(batch_threads, resident_blocks<Tile>) void small_batch(const __grid_constant__ Matmul call,
                                                                                    unsigned tiles, Index first_item,
                                                                                    unsigned count) {
  __shared__ typename Tile::Shared shared[batch_warps];
  const Epilogue<Out> epilogue(call.alpha, call.beta);
  const unsigned index = threadIdx.x / warp_threads;
  const unsigned unit = blockIdx.x * batch_warps + index;
  if (unit >= count || epilogue.is_noop()) return;
  const Index item = first_item + unit / tiles;
  const SmallOperand a = small_item(call.a, item, epilogue.reads_operands());
  const SmallOperand b = small_item(call.b, item, epilogue.reads_operands());
  const auto tile = static_cast<int>(unit % tiles);
  if constexpr (std::is_same_v<Tile, SmallTile<float, 32>>) {
    if (tiles > 1 && epilogue.reads_operands()) {
      prefetch_share(a, tile, static_cast<int>(tiles));
      prefetch_share(b, tile, static_cast<int>(tiles));
    }
  }
  WarpTeam<typename Tile::Registers> warp;
  multiply_small_tile<Tile>(warp, shared[index], epilogue, a, b, small_item(call.c, item), tile);
}

template <class Tile, class Out>
void launch_tiles(const Matmul& call, const Target& target) {
  const auto tiles =
      static_cast<unsigned>(SmallTiles<Tile::edge>(static_cast<int>(call.m()), static_cast<int>(call.n())).count);
  // A launch's tiles must fit in a grid, and be counted in 32 bits.
  const Index items_at_once = std::min<Index>(1 << 24, platform::most_blocks(batch_threads) * batch_warps / tiles);
  for (Index first = 0; first < call.batch; first += items_at_once) {
    const Index count = std::min(items_at_once, call.batch - first) * tiles;
    launch(small_batch<Tile, Out>, {ceil_div(count, batch_warps), batch_threads}, target, call, tiles, first,
           static_cast<unsigned>(count));
  }
}

// Wide tiles read each operand half as often, but are a quarter as many, and may be mostly padding.
bool wants_wide_tiles(const Matmul& call, const Chip& chip) {
  constexpr Index warps_to_fill = 16;
  const Index wide = ceil_div(call.m(), 32) * ceil_div(call.n(), 32);
  const Index narrow = ceil_div(call.m(), 16) * ceil_div(call.n(), 16);
  return narrow > 2 * wide && wide * call.batch >= warps_to_fill * chip.multiprocessors;
}

}  // namespace

void launch_small_batch(const Matmul& call, const Target& target) {
  with_product_types(call.a.type, call.c.type, [&]<class T, class Out>(T, Out) {
    if constexpr (std::is_floating_point_v<T>) {
      if (wants_wide_tiles(call, target.chip)) return launch_tiles<GpuSmallTile<T, 32>, Out>(call, target);
    }
    launch_tiles<GpuSmallTile<T, 16>, Out>(call, target);
  });
}

}  // namespace heddle::detail::gpu
