#include "cuda/kernels.hpp"
#include "cuda/launch.cuh"
#include "kernels/matmul.hpp"

namespace heddle::detail::cuda {
namespace {

template <class T>
__global__ __launch_bounds__(general_tile_threads) void general_matmul(const __grid_constant__ Matmul call) {
  using Tile = MatmulTile<T>;
  __shared__ typename Tile::Shared shared;
  BlockTeam<typename Tile::Registers> team;
  const TileGrid tiles(call);
  for (Index tile = blockIdx.x; tile < tiles.count; tile += gridDim.x) {
    Tile::run(team, shared, call, tiles.first_row(tile), tiles.first_col(tile), EveryElement{});
  }
}

}  // namespace

void launch_general_matmul(const Matmul& call, const Target& target) {
  with_type(call.a.type,
            [&]<class T>(T) { launch(general_matmul<T>, {TileGrid(call).count, general_tile_threads}, target, call); });
}

}  // namespace heddle::detail::cuda
