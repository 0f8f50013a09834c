// Element-wise sums and products of matrices: by tiles, or by runs of one row where C is thin or its type is narrow.

#include "gpu/kernels.hpp"
#include "gpu/launch.cuh"
#include "kernels/combine.hpp"

namespace heddle::detail::gpu {
namespace {

constexpr int combine_threads = 256;
constexpr int run_elements = 4;
constexpr int runs_per_block = 4;

// A thread has at least 64 bytes of each operand in flight.
template <class T>
constexpr int tile_rows = 512 / sizeof(T);
constexpr int tile_cols = 32;

// All the loads are in flight together.
template <int Count, class T>
__device__ __forceinline__ void combine_elements(const Combiner<T>& combiner, Index i, Index j, int step_down,
                                                 int step_across) {
  typename Combiner<T>::Inputs inputs[Count];
  bool wanted[Count];
#pragma unroll
  for (int e = 0; e < Count; ++e) {
    wanted[e] = combiner.writes(i + e * step_down, j + e * step_across);
    inputs[e] = combiner.load(i + e * step_down, j + e * step_across, wanted[e]);
  }
#pragma unroll
  for (int e = 0; e < Count; ++e) {
    const Index row = i + e * step_down;
    const Index col = j + e * step_across;
    if (wanted[e]) combiner.store(row, col, combiner.value(row, col, inputs[e]));
  }
}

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
      combine_elements<run_elements>(combiner, i, j, step_down, step_across);
    }
  });
}

// A thread has one row of a tile, in every pass_cols-th column.
template <class T>
class CombineTile {
  static constexpr int pass_cols = combine_threads / tile_rows<T>;
  static constexpr int count = tile_cols / pass_cols;

 public:
  __device__ CombineTile(const Combine& call, unsigned down)
      : call_(call),
        i0_(Index{blockIdx.x % down} * tile_rows<T>),
        j0_(Index{blockIdx.x / down} * tile_cols),
        rows_(static_cast<int>(std::min<Index>(tile_rows<T>, call.c.rows - i0_))),
        cols_(static_cast<int>(std::min<Index>(tile_cols, call.c.cols - j0_))) {}

  [[nodiscard]] __device__ bool meets(const Band& band) const { return band.meets(i0_, j0_, rows_, cols_); }
  [[nodiscard]] __device__ bool is_inside(const Band& band) const {
    return band.covers(i0_ - 1, j0_, rows_ + 2, cols_);
  }

  // For a tile that no diagonal crosses. It may lie in the mirror image of A.
  __device__ __forceinline__ void run_plain(const Combiner<T>& combiner, Index item, bool is_mirror) const {
    const Operand& a = call_.a;
    Whole<T> as[count] = {};
    Whole<T> bs[count] = {};
    if (combiner.reads_b()) load(bs, corner(call_.b, item, call_.b.row_stride, call_.b.col_stride));
    if (combiner.reads_a())
      load(as, is_mirror ? corner(a, item, a.col_stride, a.row_stride) : corner(a, item, a.row_stride, a.col_stride));
    const bool conjugates_a = a.conjugated != (is_mirror && a.structure == Structure::hermitian);
    const Corner c = corner(call_.c, item, call_.c.row_stride, call_.c.col_stride);
    combiner.with_rule([&](auto rule) {
      for_each(c, [&](int e, Whole<T>& result) {
        result = {rule(conjugate_if(conjugates_a, as[e].value), conjugate_if(call_.b.conjugated, bs[e].value))};
      });
    });
  }

  __device__ __forceinline__ void run_by_elements(const Combiner<T>& combiner) const {
    constexpr int batch = 4;
    const Index i = i0_ + thread_index() % tile_rows<T>;
#pragma unroll 1
    for (Index j = j0_ + thread_index() / tile_rows<T>; j < j0_ + cols_; j += batch * pass_cols)
      combine_elements<batch>(combiner, i, j, 0, pass_cols);
  }

 private:
  struct Corner {
    Whole<T>* element;
    Index down;
    Index across;
  };

  [[nodiscard]] __device__ Corner corner(const Operand& x, Index item, Index down, Index across) const {
    return {static_cast<Whole<T>*>(x.data) + item * x.batch_stride + i0_ * down + j0_ * across, down, across};
  }

  template <class F>
  __device__ __forceinline__ void for_each(const Corner& x, F f) const {
    const int i = thread_index() % tile_rows<T>;
    const int j = thread_index() / tile_rows<T>;
    const int end = i < rows_ ? cols_ - j : 0;
    Whole<T>* element = x.element + i * x.down + j * x.across;
#pragma unroll
    for (int e = 0; e < count; ++e, element += pass_cols * x.across) {
      if (e * pass_cols < end) f(e, *element);
    }
  }

  // A transposed tile goes through shared memory, so that its loads are coalesced.
  __device__ __forceinline__ void load(Whole<T> (&values)[count], const Corner& x) const {
    if (x.across != 1 || x.down <= 1) return for_each(x, [&](int e, const Whole<T>& element) { values[e] = element; });
    __shared__ Whole<T> transposed[tile_rows<T>][tile_cols + 1];
    constexpr int pass_rows = combine_threads / tile_cols;
    const int i = thread_index() / tile_cols;
    const int j = thread_index() % tile_cols;
    const int end = j < cols_ ? rows_ - i : 0;
    const Whole<T>* element = x.element + i * x.down + j;
#pragma unroll
    for (int e = 0; e < count; ++e, element += pass_rows * x.down) {
      if (e * pass_rows < end) values[e] = *element;
    }
    __syncthreads();
#pragma unroll
    for (int e = 0; e < count; ++e) transposed[i + e * pass_rows][j] = values[e];
    __syncthreads();
#pragma unroll
    for (int e = 0; e < count; ++e)
      values[e] = transposed[thread_index() % tile_rows<T>][thread_index() / tile_rows<T> + e * pass_cols];
  }

  const Combine& call_;
  Index i0_;
  Index j0_;
  int rows_;
  int cols_;
};

template <class T>
__global__ __launch_bounds__(combine_threads, 4) void combine_tiles(const __grid_constant__ Combine call, unsigned down,
                                                                    bool has_diagonal) {
  const CombineTile<T> tile(call, down);
  const bool is_mirror = has_diagonal && call.a.mirrored() && tile.is_inside(call.a.transposed().band);
  const bool is_plain = !has_diagonal || (tile.is_inside(call.c.band) &&
                                          (!call.a.mirrored() || tile.is_inside(call.a.band) || is_mirror));
  wait_for_prior_grid();
  if (has_diagonal && !tile.meets(call.c.band)) return;
  for_each_item(call.batch, [&](Index item) {
    const Combiner<T> combiner(call, item);
    if (combiner.is_noop()) return;
    is_plain ? tile.run_plain(combiner, item, is_mirror) : tile.run_by_elements(combiner);
  });
}

bool suits_tiles(const Combine& call) {
  const Operand& c = call.c;
  return size_of(c.type) >= 4 && !is_integer(c.type) && has_whole_elements(call.a) && has_whole_elements(call.b) &&
         has_whole_elements(c) && c.rows * size_of(c.type) >= 256 && c.cols >= tile_cols / 2;
}

}  // namespace

void run(const Combine& call, const Target& target) {
  const Type type = call.c.type;
  if (suits_tiles(call)) {
    const bool has_diagonal = call.a.mirrored() || !call.c.band.covers(-1, 0, call.c.rows + 2, call.c.cols);
    return with_blas_type(type, [&]<class T>(T) {
      const Index down = ceil_div(call.c.rows, tile_rows<T>);
      launch_dependent(combine_tiles<T>,
                       unclamped({down * ceil_div(call.c.cols, tile_cols), combine_threads, 0, call.batch}), target,
                       call, static_cast<unsigned>(down), has_diagonal);
    });
  }
  const Runs runs(call.c);
  const Grid grid{ceil_div(runs.count, runs_per_block), combine_threads, 0, call.batch};
  with_type(type, [&]<class T>(T) { launch_dependent(combine_runs<T>, grid, target, call, runs); });
}

}  // namespace heddle::detail::gpu
