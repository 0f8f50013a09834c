// Kernels for the solvers' primitives other than the panels and the row exchanges.

#include "gpu/kernels.hpp"
#include "gpu/launch.cuh"
#include "kernels/solver_steps.hpp"

namespace heddle::detail::gpu {
namespace {

constexpr int step_threads = 256;

// Calls f(i, j) for this thread's elements of x, with adjacent threads on adjacent addresses.
template <class F>
__device__ __forceinline__ void for_elements(const Operand& x, F f) {
  const Index rows = x.is_transposed ? x.cols : x.rows;
  for (Index e = grid_thread_index(); e < x.rows * x.cols; e += grid_threads()) {
    const Index across = e / rows;
    const Index down = e - across * rows;
    x.is_transposed ? f(across, down) : f(down, across);
  }
}

template <class T>
__global__ __launch_bounds__(step_threads) void assign(const __grid_constant__ Assign call) {
  wait_for_prior_grid();
  for_each_item(call.batch, [&](Index item) {
    const Assigner<T> assigner(call, item);
    if (!assigner.is_noop()) for_elements(call.to, [&](Index i, Index j) { assigner.assign(i, j); });
  });
}

template <class T>
__global__ __launch_bounds__(step_threads) void find_zero(const __grid_constant__ Scan call) {
  __shared__ Index found[step_threads];
  wait_for_prior_grid();
  for_each_item(call.batch, [&](Index item) {
    found[thread_index()] = first_zero_on_diagonal<T>(call, item, thread_index(), blockDim.x);
    __syncthreads();
    if (thread_index() == 0) {
      Index first = call.a.rows;
      for (unsigned thread = 0; thread < blockDim.x; ++thread) first = std::min(first, found[thread]);
      set_index(call.result.item(item), 0, first < call.a.rows ? first + 1 : 0);
    }
    __syncthreads();
  });
}

template <class T>
__global__ __launch_bounds__(step_threads) void find_largest(const __grid_constant__ Scan call) {
  using Bits = unsigned long long;  // NOLINT(google-runtime-int): it is atomicMax's type.
  wait_for_prior_grid();
  for_each_item(call.batch, [&](Index item) {
    const Operand a = call.a.item(item);
    RealOf<T> own = 0;
    for_elements(a, [&](Index i, Index j) { own = larger_part(own, a.at<T>(i, j)); });
    const double largest = over_warp(own, [](RealOf<T> x, RealOf<T> y) { return std::fmax(x, y); });
    // Magnitudes are in the same order as their bits.
    Bits bits = 0;
    memcpy(&bits, &largest, sizeof(bits));
    if (lane_index() == 0) atomicMax(&call.result.item(item).at<Bits>(0), bits);
  });
}

int threads_for(Index count, int most) {
  return static_cast<int>(std::min<Index>(round_up(count, warp_threads), most));
}

// Enough blocks to fill the GPU. Each strides over the rest.
Index blocks_for(Index shares, Index batch, const Target& target) {
  return std::min(shares, ceil_div(Index{8} * target.chip.multiprocessors, batch));
}

Grid grid_over(const Operand& x, Index batch, const Target& target) {
  const Index count = x.rows * x.cols;
  return {blocks_for(ceil_div(count, step_threads), batch, target), threads_for(count, step_threads), 0, batch};
}

}  // namespace

void run(const Assign& call, const Target& target) {
  with_blas_type(call.to.type, [&]<class T>(T) {
    launch_dependent(assign<T>, grid_over(call.to, call.batch, target), target, call);
  });
}

void run(const Scan& call, const Target& target) {
  with_blas_type(call.a.type, [&]<class T>(T) {
    if (call.op == Scan::largest)
      return launch_dependent(find_largest<T>, grid_over(call.a, call.batch, target), target, call);
    launch_dependent(find_zero<T>, {1, threads_for(call.a.rows, step_threads), 0, call.batch}, target, call);
  });
}

}  // namespace heddle::detail::gpu
