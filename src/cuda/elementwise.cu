// Grids over the portable element-wise kernels.

#include "cuda/kernels.hpp"
#include "cuda/launch.cuh"
#include "kernels/rotation.hpp"
#include "kernels/triangle.hpp"

namespace heddle::detail::cuda {
namespace {

constexpr int triangle_threads = 64;

template <class T>
__global__ void map_pairs(const __grid_constant__ PairMap call) {
  for_each_item(call.batch, [&](Index item) { PairMapper<T>(call, item).apply(grid_thread_index(), grid_threads()); });
}

template <class T>
__global__ void make_rotations(const __grid_constant__ MakeRotation call) {
  for (Index item = grid_thread_index(); item < call.batch; item += grid_threads()) make_rotation<T>(call, item);
}

template <class T, bool Solve>
__global__ __launch_bounds__(triangle_threads) void apply_triangle(const __grid_constant__ TriangleBlock call) {
  if (resolved(call.gate).is(0)) return;
  __shared__ LowerTriangle<T> triangle;
  for_each_item(call.batch, [&](Index item) {
    const TriangleBlock own = call.item(item);
    triangle.load(own.a, thread_index(), triangle_threads);
    __syncthreads();
    if (grid_thread_index() < call.b.cols) triangle.template apply<Solve>(own, grid_thread_index());
    __syncthreads();
  });
}

}  // namespace

void run(const PairMap& call, const Target& target) {
  const Grid grid = vector_grid(call.x.rows, call.x.row_stride == 0 || call.y.row_stride == 0, call.batch);
  with_blas_type(call.x.type, [&]<class T>(T) { launch(map_pairs<T>, grid, target, call); });
}

void run(const MakeRotation& call, const Target& target) {
  with_blas_type(call.values[0].type,
                 [&]<class T>(T) { launch(make_rotations<T>, vector_grid(call.batch, false, 1), target, call); });
}

void run(const TriangleBlock& call, const Target& target) {
  const Grid grid{ceil_div(call.b.cols, triangle_threads), triangle_threads, 0, call.batch};
  with_blas_type(call.b.type, [&]<class T>(T) {
    launch(call.solve ? apply_triangle<T, true> : apply_triangle<T, false>, grid, target, call);
  });
}

}  // namespace heddle::detail::cuda
