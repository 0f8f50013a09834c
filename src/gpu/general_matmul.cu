#include "gpu/launch.cuh"
#include "gpu/plan.hpp"
#include "kernels/matmul.hpp"

namespace heddle::detail::gpu {
namespace {

template <class T, class Out>
__global__ __launch_bounds__(general_tile_threads,
                             sizeof(T) < 16 ? 2 : 1) void general_matmul(const __grid_constant__ Matmul call) {
  using Tile = MatmulTile<T, Out>;
  __shared__ typename Tile::Shared shared;
  BlockTeam<typename Tile::Registers> team;
  const TileGrid tiles(call);
  for_each_item(call.batch, [&](Index item) {
    const Matmul one = call.item(item);
    for (Index tile = blockIdx.x; tile < tiles.count; tile += gridDim.x) {
      Tile::run(team, shared, one, tiles.first_row(tile), tiles.first_col(tile));
    }
  });
}

}  // namespace

void launch_general_matmul(const Matmul& call, const Plan& /*plan*/, const Target& target) {
  with_product_types(call.a.type, call.c.type, [&]<class T, class Out>(T, Out) {
    launch(general_matmul<T, Out>, {TileGrid(call).count, general_tile_threads, 0, call.batch}, target, call);
  });
}

}  // namespace heddle::detail::gpu
