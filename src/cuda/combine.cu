// Element-wise sums and products of matrices: by tiles, or by runs of one row where C is thin or its type is narrow.

#include "cuda/kernels.hpp"
#include "cuda/launch.cuh"
#include "kernels/combine.hpp"

namespace heddle::detail::cuda {
namespace {

constexpr int combine_threads = 256;
constexpr int run_elements = 4;
constexpr int runs_per_block = 4;

constexpr int tile_rows = 64;
constexpr int tile_cols = 32;
constexpr int pass_cols = combine_threads / tile_rows;
constexpr int tile_elements = tile_cols / pass_cols;

// A thread's elements are in successive columns, which suits a transposed input. If C has one column, they are in that.
struct Runs {
  Index height;
  Index width;
  Index down;
  Index count;

  constexpr explicit Runs(const Operand& c)
      : height(Index{combine_threads} * (c.cols == 1 ? run_elements : 1)),
        width(c.cols == 1 ? 1 : run_elements),
        down(ceil_div(c.rows, height)),
        count(down * ceil_div(c.cols, width)) {}
};

template <class T>
__global__ __launch_bounds__(combine_threads) void combine_runs(const __grid_constant__ Combine call, Runs tiles) {
  wait_for_prior_grid();
  for_each_item(call.batch, [&](Index item) {
    const Combiner<T> combiner(call, item);
    if (combiner.is_noop()) return;
    const int step_down = tiles.width == 1 ? combine_threads : 0;
    const int step_across = tiles.width == 1 ? 0 : 1;
    for (Index tile = blockIdx.x; tile < tiles.count; tile += gridDim.x) {
      const Index i = tile % tiles.down * tiles.height + thread_index();
      const Index j = tile / tiles.down * tiles.width;
      typename Combiner<T>::Inputs inputs[run_elements];
      bool wanted[run_elements];
#pragma unroll
      for (int e = 0; e < run_elements; ++e) {
        wanted[e] = combiner.writes(i + e * step_down, j + e * step_across);
        inputs[e] = combiner.load(i + e * step_down, j + e * step_across, wanted[e]);
      }
#pragma unroll
      for (int e = 0; e < run_elements; ++e) {
        const Index row = i + e * step_down;
        const Index col = j + e * step_across;
        if (wanted[e]) combiner.store(row, col, combiner.value(row, col, inputs[e]));
      }
    }
  });
}

// A tile of an operand that is plain throughout it. A thread has one row of it, in every pass_cols-th column.
template <class T>
struct PlainTile {
  T* first;
  Index row_stride;
  Index col_stride;
  int rows;
  int cols;

  __device__ PlainTile(const Operand& x, Index i0, Index j0, int height, int width)
      : first(&x.at<T>(i0, j0)), row_stride(x.row_stride), col_stride(x.col_stride), rows(height), cols(width) {}

  template <class F>
  __device__ __forceinline__ void for_each(F f) const {
    const int i = thread_index() % tile_rows;
    const int j = thread_index() / tile_rows;
    const int end = i < rows ? cols - j : 0;
    T* element = first + i * row_stride + j * col_stride;
#pragma unroll
    for (int e = 0; e < tile_elements; ++e, element += pass_cols * col_stride) {
      if (e * pass_cols < end) f(e, *element);
    }
  }

  // A transposed tile goes through shared memory, so that its loads are coalesced.
  __device__ __forceinline__ void load(T (&values)[tile_elements]) const {
    if (col_stride != 1 || row_stride <= 1) return for_each([&](int e, const T& element) { values[e] = element; });
    __shared__ T transposed[tile_rows][tile_cols + 1];
    constexpr int pass_rows = combine_threads / tile_cols;
    const int i = thread_index() / tile_cols;
    const int j = thread_index() % tile_cols;
    const int end = j < cols ? rows - i : 0;
#pragma unroll
    for (int e = 0; e < tile_elements; ++e)
      values[e] = e * pass_rows < end ? first[(i + e * pass_rows) * row_stride + j] : T{};
    __syncthreads();
#pragma unroll
    for (int e = 0; e < tile_elements; ++e) transposed[i + e * pass_rows][j] = values[e];
    __syncthreads();
#pragma unroll
    for (int e = 0; e < tile_elements; ++e)
      values[e] = transposed[thread_index() % tile_rows][thread_index() / tile_rows + e * pass_cols];
  }
};

template <class T>
__global__ __launch_bounds__(combine_threads,
                             sizeof(T) > 8 ? 2 : 4) void combine_tiles(const __grid_constant__ Combine call,
                                                                       unsigned down) {
  wait_for_prior_grid();
  const Index i0 = Index{blockIdx.x % down} * tile_rows;
  const Index j0 = Index{blockIdx.x / down} * tile_cols;
  const auto height = static_cast<int>(std::min<Index>(tile_rows, call.c.rows - i0));
  const auto width = static_cast<int>(std::min<Index>(tile_cols, call.c.cols - j0));
  if (!call.c.band.meets(i0, j0, height, width)) return;
  const auto is_clear_of_edge = [&](const Operand& x) { return x.band.covers(i0 - 1, j0, height + 2, width); };
  const bool is_mirror = call.a.mirrored() && is_clear_of_edge(call.a.transposed());
  const bool is_plain =
      is_clear_of_edge(call.c) && (call.a.structure == Structure::general || is_clear_of_edge(call.a) || is_mirror);

  for_each_item(call.batch, [&](Index item) {
    const Combiner<T> combiner(call, item);
    if (combiner.is_noop()) return;
    if (!is_plain) {
#pragma unroll 2
      for (int e = 0; e < tile_elements; ++e) {
        const Index i = i0 + thread_index() % tile_rows;
        const Index j = j0 + thread_index() / tile_rows + e * pass_cols;
        if (combiner.writes(i, j)) combiner.store(i, j, combiner.value(i, j, combiner.load(i, j)));
      }
      return;
    }
    const auto tile_of = [&](const Operand& x) { return PlainTile<T>(x.item(item), i0, j0, height, width); };
    T a[tile_elements] = {};
    T b[tile_elements] = {};
    if (combiner.reads_a()) tile_of(is_mirror ? call.a.transposed() : call.a).load(a);
    if (combiner.reads_b()) tile_of(call.b).load(b);
    const bool conjugates_a = call.a.conjugated != (is_mirror && call.a.structure == Structure::hermitian);
    tile_of(call.c).for_each([&](int e, T& c) {
      c = combiner.combined(conjugate_if(conjugates_a, a[e]), conjugate_if(call.b.conjugated, b[e]));
    });
  });
}

}  // namespace

void run(const Combine& call, const Target& target) {
  const Type type = call.c.type;
  if (size_of(type) >= 4 && !is_integer(type) && call.a.packing == 0 && call.c.rows >= tile_rows / 2 &&
      call.c.cols >= tile_cols / 2) {
    const Index down = ceil_div(call.c.rows, tile_rows);
    const Grid grid{down * ceil_div(call.c.cols, tile_cols), combine_threads, 0, call.batch};
    return with_blas_type(
        type, [&]<class T>(T) { launch_dependent(combine_tiles<T>, grid, target, call, static_cast<unsigned>(down)); });
  }
  const Runs runs(call.c);
  const Grid grid{ceil_div(runs.count, runs_per_block), combine_threads, 0, call.batch};
  with_type(type, [&]<class T>(T) { launch_dependent(combine_runs<T>, grid, target, call, runs); });
}

}  // namespace heddle::detail::cuda
