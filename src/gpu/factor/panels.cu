// The general LU and QR at the leaves of the solvers' recursion: for batches, and for panels of any height.

#include "gpu/factor/slice.cuh"
#include "gpu/kernels.hpp"

namespace heddle::detail::gpu {
namespace {

// Leaves column j's pivot row in row j and in the shared row, and returns where it came from to the first warp.
template <class T>
__device__ __forceinline__ Index bring_up_pivot(const Slice<T>& slice, int j, bool searches) {
  constexpr double unranked = -2;
  Ranked best{unranked, j};
  slice.for_own_rows(j, [&](Index i) {
    if (searches || i == j) best = Slice<T>::higher(best, {pivot_rank(slice.at(i, j), i == j), i});
  });
  best = Slice<T>::highest_in_block(best);
  const bool is_first_warp = thread_index() < warp_threads;
  Message<T>& own = slice.message(j, blockIdx.x);
  if (thread_index() == 0) own.head = best;
  for (int c = lane_index(); is_first_warp && c < slice.cols() && best.rank != unranked; c += warp_threads)
    own.values[c] = slice.at(best.row, c);
  slice.exchange(j);
  if (is_first_warp) {
    best = slice.highest_posted(j);
    const T* pivot_row = slice.message(j, slice.block_of(best.row)).values;
    for (int c = lane_index(); c < slice.cols(); c += warp_threads) {
      const T value = Slice<T>::shared().row[c] = pivot_row[c];
      if (slice.holds(best.row)) slice.at(best.row, c) = slice.top_row(j)[c];
      if (slice.holds(j)) slice.at(j, c) = value;
    }
  }
  __syncthreads();
  return best.row;
}

// Sets column j to `value` in row i, and adds that multiple of the shared row to the later columns.
template <class T>
__device__ __forceinline__ void eliminate(const Slice<T>& slice, Index i, int j, T value, T multiple) {
  // The compiler cannot tell that the stores leave later elements alone, so the loads are grouped here.
  constexpr int group = 8;
  const T* row = Slice<T>::shared().row;
  slice.at(i, j) = value;
  for (int first = j + 1; first < slice.cols(); first += group) {
    T sums[group] = {};
#pragma unroll
    for (int e = 0; e < group; ++e) {
      if (first + e < slice.cols()) sums[e] = multiply_add(multiple, row[first + e], slice.at(i, first + e));
    }
#pragma unroll
    for (int e = 0; e < group; ++e) {
      if (first + e < slice.cols()) slice.at(i, first + e) = sums[e];
    }
  }
}

template <class T>
__global__ __launch_bounds__(panel_threads) void factor_lu(const __grid_constant__ Factor call, Slicing slicing) {
  wait_for_prior_grid();
  for_each_item(call.batch, [&](Index item) {
    const Slice<T> slice(call, item, slicing);
    const bool searches = call.pivots.data != nullptr;
    slice.load();
    for (int j = 0; j < slice.cols(); ++j) {
      const Index row = bring_up_pivot(slice, j, searches);
      const T pivot = Slice<T>::shared().row[j];
      if (grid_thread_index() == 0) {
        if (searches) set_index(call.pivots.item(item), j, call.first + row + 1);
        if (equals(pivot, 0)) note_failure(call, item, j);
      }
      slice.for_own_rows(j + 1, [&](Index i) {
        const T multiplier = equals(pivot, 0) ? slice.at(i, j) : divide(slice.at(i, j), pivot);
        eliminate(slice, i, j, multiplier, -multiplier);
      });
    }
    slice.store();
  });
}

template <class T>
__device__ __forceinline__ T sum_over_warp(T own) {
  return over_warp(own, [](T a, T b) { return plus(a, b); });
}

// Posts the slice's share of x^H A, where x is column j below the diagonal, scaled to suit this slice.
template <class T>
__device__ __forceinline__ void post_dots(const Slice<T>& slice, int j) {
  using Real = RealOf<T>;
  Real largest = 0;
  slice.for_own_rows(j + 1, [&](Index i) { largest = larger_part(largest, slice.at(i, j)); });
  const Ranked head = Slice<T>::highest_in_block({largest, 0});
  const Real scale = unit_scale(static_cast<Real>(head.rank));
  Message<T>& own = slice.message(j, blockIdx.x);
  if (thread_index() == 0) own.head = head;
  for (int c = j + thread_index() / warp_threads; c < slice.cols(); c += Slice<T>::warps()) {
    T sum{};
    for (Index i = std::max<Index>(slice.first(), j + 1) + lane_index(); i < slice.end(); i += warp_threads) {
      const T x = times_real(slice.at(i, j), scale);
      sum = multiply_add(conjugate_if(true, x), c == j ? x : slice.at(i, c), sum);
    }
    sum = sum_over_warp(sum);
    if (lane_index() == 0) own.values[c] = sum;
  }
  slice.exchange(j);
}

// Element c of the whole x^H A, with x brought to one scale.
template <class T>
__device__ __forceinline__ T posted_dot(const Slice<T>& slice, int j, int c, RealOf<T> scale) {
  T sum{};
  for (unsigned block = lane_index(); block < gridDim.x; block += warp_threads) {
    const Message<T>& message = slice.message(j, block);
    const RealOf<T> ratio = scale / unit_scale(static_cast<RealOf<T>>(message.head.rank));
    sum = sum + times_real(message.values[c], c == j ? ratio * ratio : ratio);
  }
  return sum_over_warp(sum);
}

template <class T>
__device__ __forceinline__ T reflect_column(const Slice<T>& slice, int j) {
  post_dots(slice, j);
  const T* top = slice.top_row(j);
  const auto largest = static_cast<RealOf<T>>(slice.highest_posted(j).rank);
  const Reflector<T> reflector(top[j], largest,
                               part_of(posted_dot(slice, j, j, Reflector<T>::scale_for(top[j], largest)), 0));
  if (reflector.is_identity()) return T{};
  for (int c = j + 1 + thread_index() / warp_threads; c < slice.cols(); c += Slice<T>::warps()) {
    const T multiple = reflector.multiple_for(top[c], posted_dot(slice, j, c, reflector.scale));
    if (lane_index() == 0) Slice<T>::shared().row[c] = multiple;
  }
  __syncthreads();
  slice.for_own_rows(j, [&](Index i) {
    const T v = i == j ? one<T>() : reflector.vector_element(slice.at(i, j));
    eliminate(slice, i, j, i == j ? reflector.beta : v, v);
  });
  return reflector.tau;
}

template <class T>
__global__ __launch_bounds__(panel_threads) void factor_qr(const __grid_constant__ Factor call, Slicing slicing) {
  wait_for_prior_grid();
  for_each_item(call.batch, [&](Index item) {
    const Slice<T> slice(call, item, slicing);
    slice.load();
    for (int j = 0; j < slice.cols(); ++j) {
      const T tau = reflect_column(slice, j);
      if (grid_thread_index() == 0) call.tau.item(item).at<T>(j) = tau;
    }
    slice.store();
  });
}

}  // namespace

void run(const Factor& call, const Target& target) {
  if (call.method == Factor::cholesky) return launch_cholesky(call, target);
  const bool is_lu = call.method == Factor::lu;
  if constexpr (platform::has_cooperative_launch) {
    if (is_resident(call, target.chip))
      return in_turn(call, [&](const Factor& one) { (is_lu ? launch_resident_lu : launch_resident_qr)(one, target); });
  }
  with_blas_type(call.a.type, [&]<class T>(T) { launch_panel<T>(is_lu ? factor_lu<T> : factor_qr<T>, call, target); });
  const Operand& a = call.a;
  for (const Operand& beside :
       {a.block(0, -call.cols_before, a.rows, call.cols_before), a.block(0, a.cols, a.rows, call.cols_after)}) {
    if (call.pivots.data != nullptr && !beside.empty())
      run(RowSwaps{beside, call.pivots, call.first, false, call.batch}, target);
  }
}

}  // namespace heddle::detail::gpu
