#include "cuda/sm90/overlap.cuh"
#include "cuda/sm90/slices.hpp"
#include "cuda/workspace.hpp"
#include "kernels/blend.hpp"

namespace heddle::detail::cuda::sm90 {
namespace {

constexpr int adding_threads = 256;
// With at least this many slices, each warp of a block adds some of them for the same elements.
constexpr int many_slices = 32;

template <class T>
__global__ __launch_bounds__(adding_threads) void add_slices(const __grid_constant__ Matmul call, Operand sums,
                                                             int slices, int width, Refusals left_out) {
  using W = Wide<T>;
  __shared__ W shares[adding_threads];
  await_earlier_kernels();
  const Blend<T> blend(call.alpha, call.beta);
  if (blend.idle()) return;
  const int teams = adding_threads / width;
  const auto place = blockIdx.x * static_cast<unsigned>(width) + thread_index() % width;
  const Index i = place % static_cast<unsigned>(call.m());
  const Index j = place / static_cast<unsigned>(call.m());
  const bool wanted = j < call.n() && call.c.band.holds(i, j) && (left_out.bits == nullptr || !left_out.has(i, j));
  for_each_item(call.batch, [&](Index item) {
    const W* first = &sums.at<W>(i, j) + item * slices * sums.batch_stride;
    W sum{};
#pragma unroll 8
    for (int slice = thread_index() / width; slice < (wanted ? slices : 0); slice += teams) {
      sum = sum + first[slice * sums.batch_stride];
    }
    shares[thread_index()] = sum;
    __syncthreads();
    if (wanted && thread_index() < width) {
      for (int team = 1; team < teams; ++team) sum = sum + shares[team * width + thread_index()];
      blend.update(call.c.item(item), i, j, sum);
    }
    __syncthreads();
  });
}

}  // namespace

Slices::Slices(const Matmul& call, int count, std::byte* workspace)
    : call_(call),
      count_(count),
      sums_(dense(workspace, size_of(call.c.type) == 2 ? Type::f32 : call.c.type, call.m(), call.n(),
                  round_up(call.m(), 8))) {
  sums_.band = call.c.band;
}

Index Slices::bytes() const {
  if (count_ == 1) return 0;
  return round_up(sums_.batch_stride * call_.batch * count_ * size_of(sums_.type), workspace_alignment);
}

void Slices::add_up(const Refusals& left_out, const Target& target) const {
  const int width = count_ >= many_slices ? warp_threads : adding_threads;
  const Grid grid{ceil_div(call_.m() * call_.n(), width), adding_threads, 0, call_.batch};
  with_type(call_.c.type, [&]<class T>(T) {
    if constexpr (sizeof(T) > 1) launch_early(add_slices<T>, grid, target, call_, sums_, count_, width, left_out);
  });
}

}  // namespace heddle::detail::cuda::sm90
