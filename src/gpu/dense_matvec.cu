// y = alpha A x + beta y for a large general A, in one kernel with no workspace. A block takes one cache line of rows,
// in all the columns.

#include "gpu/kernels.hpp"
#include "gpu/launch.cuh"
#include "kernels/element.hpp"
#include "kernels/epilogue.hpp"

namespace heddle::detail::gpu {
namespace {

constexpr int dense_threads = 512;
constexpr int dense_warps = dense_threads / warp_threads;

template <class T>
constexpr int block_rows = row_bytes / sizeof(T);

template <class T>
__global__ __launch_bounds__(dense_threads, 2) void multiply_rows(const __grid_constant__ Matvec call) {
  // A warp takes 32 columns at a time, and one load covers a few of them.
  constexpr int rows = block_rows<T>;
  constexpr int load_cols = warp_threads / rows;
  wait_for_prior_grid();
  const Epilogue<T> epilogue(call.alpha, call.beta);
  if (epilogue.is_noop()) return;
  const Operand& a = call.a;
  const Index i = Index{blockIdx.x} * rows + thread_index() % rows;
  const int own_col = lane_index() / rows;
  const auto* row = &a.at<Whole<T>>(std::min(i, a.rows - 1), own_col);
  const Index step = load_cols * a.col_stride;

  T sum{};
  const int first_col = warp_index() * warp_threads;
  Index j = epilogue.reads_operands() ? first_col : a.cols;
#pragma unroll 1
  for (; j + warp_threads <= a.cols; j += dense_threads) {
    const T x = call.x.at<T>(j + lane_index());
    const Whole<T>* from = row + j * a.col_stride;
    Whole<T> values[rows];
#pragma unroll
    for (int e = 0; e < rows; ++e, from += step) values[e] = *from;
#pragma unroll
    for (int e = 0; e < rows; ++e) sum = multiply_add(values[e].value, shuffle(x, e * load_cols + own_col), sum);
  }
#pragma unroll 4
  for (; j + own_col < a.cols; j += load_cols)
    sum = multiply_add(row[j * a.col_stride].value, call.x.at<T>(j + own_col), sum);

  __shared__ T of_warps[dense_warps][rows];
#pragma unroll
  for (int apart = rows; apart < warp_threads; apart *= 2) sum = sum + shuffle(sum, lane_index() ^ apart);
  if (lane_index() < rows) of_warps[thread_index() / warp_threads][lane_index()] = sum;
  __syncthreads();
  if (thread_index() >= rows || i >= a.rows) return;
  for (int warp = 1; warp < dense_warps; ++warp) sum = sum + of_warps[warp][thread_index()];
  epilogue.update(call.y.at<T>(i), sum);
}

}  // namespace

bool suits_dense_kernel(const Matvec& call, const Chip& chip) {
  const Operand& a = call.a;
  // Most of the multiprocessors must get a block, and each warp some columns.
  return call.batch == 1 && a.is_plain() && a.column_major() && !a.conjugated && has_whole_elements(a) &&
         !call.x.by_pointers && !call.y.by_pointers && a.cols >= 2 * dense_threads &&
         a.rows * size_of(a.type) >= Index{row_bytes} * chip.multiprocessors * 3 / 4;
}

void launch_dense_matvec(const Matvec& call, const Target& target) {
  with_blas_type(call.y.type, [&]<class T>(T) {
    launch_dependent(multiply_rows<T>, unclamped({ceil_div(call.a.rows, block_rows<T>), dense_threads}), target, call);
  });
}

}  // namespace heddle::detail::gpu
