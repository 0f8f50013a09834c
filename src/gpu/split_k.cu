#include "gpu/launch.cuh"
#include "gpu/split_k.hpp"
#include "gpu/workspace.hpp"
#include "kernels/epilogue.hpp"

namespace heddle::detail::gpu {
namespace {

constexpr int reduce_threads = 256;
// With at least this many slices, each warp of a block adds some of them for the same elements.
constexpr int many_slices = 32;

template <class T>
__global__ __launch_bounds__(reduce_threads) void reduce_split_k(const __grid_constant__ Matmul call, Operand sums,
                                                                 int split_k, int width, Refusals left_out) {
  using W = Wide<T>;
  __shared__ W shares[reduce_threads];
  wait_for_prior_grid();
  const Epilogue<T> epilogue(call.alpha, call.beta);
  if (epilogue.is_noop()) return;
  const int teams = reduce_threads / width;
  const auto element = blockIdx.x * static_cast<unsigned>(width) + thread_index() % width;
  const Index i = element % static_cast<unsigned>(call.m());
  const Index j = element / static_cast<unsigned>(call.m());
  const bool wanted = j < call.n() && call.c.band.holds(i, j) && (left_out.bits == nullptr || !left_out.has(i, j));
  for_each_item(call.batch, [&](Index item) {
    const W* first = &sums.at<W>(i, j) + item * split_k * sums.batch_stride;
    W sum{};
#pragma unroll 8
    for (int slice = thread_index() / width; slice < (wanted ? split_k : 0); slice += teams) {
      sum = sum + first[slice * sums.batch_stride];
    }
    shares[thread_index()] = sum;
    __syncthreads();
    if (wanted && thread_index() < width) {
      for (int team = 1; team < teams; ++team) sum = sum + shares[team * width + thread_index()];
      epilogue.update(call.c.item(item), i, j, sum);
    }
    __syncthreads();
  });
}

}  // namespace

SplitK::SplitK(const Matmul& call, int count, std::byte* workspace)
    : call_(call),
      count_(count),
      sums_(dense(workspace, size_of(call.c.type) == 2 ? Type::f32 : call.c.type, call.m(), call.n(),
                  round_up(call.m(), 8))) {
  sums_.band = call.c.band;
}

Index SplitK::bytes() const {
  if (is_direct_) return 0;
  return round_up(sums_.batch_stride * call_.batch * count_ * size_of(sums_.type), workspace_alignment);
}

void SplitK::reduce(const Refusals& left_out, const Target& target) const {
  const int width = count_ >= many_slices ? warp_threads : reduce_threads;
  const Grid grid = unclamped({ceil_div(call_.m() * call_.n(), width), reduce_threads, 0, call_.batch});
  with_type(call_.c.type, [&]<class T>(T) {
    if constexpr (sizeof(T) > 1)
      launch_dependent(reduce_split_k<T>, grid, target, call_, sums_, count_, width, left_out);
  });
}

}  // namespace heddle::detail::gpu
