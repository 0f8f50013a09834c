// Each block reduces a part of the vector, and a second kernel combines the parts in a fixed order, so results repeat.

#include "gpu/kernels.hpp"
#include "gpu/launch.cuh"
#include "gpu/workspace.hpp"
#include "kernels/reduce.hpp"

namespace heddle::detail::gpu {
namespace {

constexpr int reduce_threads = 256;
constexpr int reduce_warps = reduce_threads / warp_threads;
constexpr Index most_shares = 4096;

// Elements that a thread has in flight.
template <class State>
constexpr int loads = (State::reads_y ? 64 : 128) / sizeof(typename State::Value);

// The result is in thread 0.
template <class State>
__device__ State join_threads(State own) {
  alignas(State) __shared__ std::byte memory[reduce_warps * sizeof(State)];
  auto* warps = reinterpret_cast<State*>(memory);
#pragma unroll
  for (int apart = 1; apart < warp_threads; apart *= 2) own.merge(shuffle(own, lane_index() ^ apart));
  __syncthreads();
  if (lane_index() == 0) warps[thread_index() / warp_threads] = own;
  __syncthreads();
  if (thread_index() != 0) return own;
  for (int warp = 1; warp < reduce_warps; ++warp) own.merge(warps[warp]);
  return own;
}

template <class State, bool Dense>
__device__ __forceinline__ State reduce_share(const Operand& x, const Operand& y) {
  using T = typename State::Value;
  constexpr Index chunk = Index{loads<State>} * reduce_threads;
  const auto load = [](const Operand& v, Index i) { return Dense ? static_cast<const T*>(v.data)[i] : v.at<T>(i); };
  State state{};
  Index start = blockIdx.x * chunk;
  for (; start + chunk <= x.rows; start += gridDim.x * chunk) {
    const Index i = start + thread_index();
    T xs[loads<State>];
    T ys[loads<State>];
#pragma unroll
    for (int e = 0; e < loads<State>; ++e) {
      xs[e] = load(x, i + e * reduce_threads);
      ys[e] = State::reads_y ? load(y, i + e * reduce_threads) : T{};
    }
#pragma unroll
    for (int e = 0; e < loads<State>; ++e) state.add(conjugate_if(x.conjugated, xs[e]), ys[e], i + e * reduce_threads);
  }
  for (Index i = start + thread_index(); i < x.rows; i += reduce_threads) {
    state.add(conjugate_if(x.conjugated, load(x, i)), State::reads_y ? load(y, i) : T{}, i);
  }
  return state;
}

template <class State, bool Dense>
__global__ __launch_bounds__(reduce_threads, 4) void reduce_shares(const __grid_constant__ Reduce call, State* shares) {
  wait_for_prior_grid();
  for_each_item(call.batch, [&](Index item) {
    const State share = join_threads(reduce_share<State, Dense>(call.x.item(item), call.y.item(item)));
    if (thread_index() != 0) return;
    if (gridDim.x == 1) return share.store(call.result.item(item), call.start);
    shares[item * gridDim.x + blockIdx.x] = share;
  });
}

template <class State>
__global__ __launch_bounds__(reduce_threads) void join_shares(const __grid_constant__ Reduce call, const State* shares,
                                                              int count) {
  wait_for_prior_grid();
  for_each_item(call.batch, [&](Index item) {
    State state{};
#pragma unroll 8
    for (int share = thread_index(); share < count; share += reduce_threads)
      state.merge(State(shares[item * count + share]));
    state = join_threads(state);
    if (thread_index() == 0) state.store(call.result.item(item), call.start);
  });
}

}  // namespace

void run(const Reduce& call, const Target& target) {
  with_reduction(call, [&]<class State>(State) {
    const Index chunks = ceil_div(call.x.rows, Index{loads<State>} * reduce_threads);
    const Index count = std::clamp<Index>(chunks, 1, most_shares);
    Workspace workspace(target);
    auto* shares =
        reinterpret_cast<State*>(workspace.require(count > 1 ? count * call.batch * Index{sizeof(State)} : 0));
    const bool dense = call.x.row_stride == 1 && call.y.row_stride == 1;
    launch_dependent(dense ? reduce_shares<State, true> : reduce_shares<State, false>,
                     {count, reduce_threads, 0, call.batch}, target, call, shares);
    if (count > 1)
      launch_dependent(join_shares<State>, {1, reduce_threads, 0, call.batch}, target, call, shares,
                       static_cast<int>(count));
  });
}

}  // namespace heddle::detail::gpu
