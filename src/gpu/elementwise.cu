// Grids over the portable kernels for rotations and swaps.

#include "gpu/kernels.hpp"
#include "gpu/launch.cuh"
#include "kernels/rotation.hpp"

namespace heddle::detail::gpu {
namespace {

template <class T>
__global__ void map_pairs(const __grid_constant__ PairMap call) {
  wait_for_prior_grid();
  for_each_item(call.batch, [&](Index item) { PairMapper<T>(call, item).apply(grid_thread_index(), grid_threads()); });
}

template <class T>
__global__ void make_rotations(const __grid_constant__ MakeRotation call) {
  for (Index item = grid_thread_index(); item < call.batch; item += grid_threads()) make_rotation<T>(call, item);
}

// A dense complex vector, as a real one of twice the length.
Operand as_parts(Operand x) {
  x.type = real_type(x.type);
  x.rows *= 2;
  x.batch_stride *= 2;
  return x;
}

void launch_pairs(const PairMap& call, const Target& target) {
  const Grid grid = vector_grid(call.x.rows, call.x.row_stride == 0 || call.y.row_stride == 0, call.batch);
  with_blas_type(call.x.type, [&]<class T>(T) { launch_dependent(map_pairs<T>, grid, target, call); });
}

}  // namespace

void run(const PairMap& call, const Target& target) {
  // Moved whole, such an element takes two accesses that each use half of every sector.
  if (call.op == PairOp::swap && call.x.type == Type::c64 && call.x.row_stride == 1 && call.y.row_stride == 1)
    return launch_pairs({.x = as_parts(call.x), .y = as_parts(call.y), .batch = call.batch}, target);
  launch_pairs(call, target);
}

void run(const MakeRotation& call, const Target& target) {
  with_blas_type(call.values[0].type,
                 [&]<class T>(T) { launch(make_rotations<T>, vector_grid(call.batch, false, 1), target, call); });
}

}  // namespace heddle::detail::gpu
