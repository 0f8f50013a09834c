// Matrix-vector products on any storage. Each block reads one tile of the stored columns once, and leaves partial sums
// for its rows, its columns or both. A second kernel adds those in a fixed order, which also lets y be x.

#include "gpu/band_tiles.hpp"
#include "gpu/kernels.hpp"
#include "gpu/launch.cuh"
#include "gpu/workspace.hpp"
#include "kernels/epilogue.hpp"
#include "kernels/level2.hpp"

namespace heddle::detail::gpu {
namespace {

constexpr int matvec_threads = 256;
constexpr int matvec_warps = matvec_threads / warp_threads;
// A mirrored matrix has twice the arithmetic for each element, and narrower tiles share that out more evenly.
template <bool Mirrored>
constexpr int tile_width = Mirrored ? 64 : 128;
// The columns whose loads a warp has in flight together.
constexpr int column_batch = 4;

template <class T>
constexpr int lane_rows = 32 / sizeof(T);
template <class T>
constexpr int tile_height = lane_rows<T> * warp_threads;

template <class T, int Width>
struct MatvecPlan {
  Matvec call;
  StoredMatvec form;
  BandTiles<tile_height<T>, Width> tiles;
  Index row_sums;  // For each tile.
  Index col_sums;
  T* sums;

  [[nodiscard]] __device__ T* sums_of(Index item, Index tile) const {
    return sums + (item * tiles.count() + tile) * (row_sums + col_sums);
  }
};

// Adds up each of four values over the warp. Lanes trade halves, which takes 6 shuffles and not 20. Lane 8 c gets sum
// c.
template <class T>
__device__ __forceinline__ T warp_sums(const T (&values)[column_batch]) {
  const auto trade = [](T low, T high, int apart) {
    const bool is_high = (lane_index() & apart) != 0;
    return (is_high ? high : low) + shuffle(is_high ? low : high, lane_index() ^ apart);
  };
  const T even = trade(values[0], values[2], 16);
  const T odd = trade(values[1], values[3], 16);
  T sum = trade(even, odd, 8);
#pragma unroll
  for (int apart = 4; apart > 0; apart /= 2) sum = sum + shuffle(sum, lane_index() ^ apart);
  return sum;
}

// One thread's part of a tile. Its warp takes every matvec_warps-th column, and its own rows are a warp apart. The
// diagonal of a structured matrix is left to `finish`.
template <class T, bool Down, bool Across>
class TileWork {
  static constexpr int rows = lane_rows<T>;
  static constexpr int width = tile_width < Down && Across > ;

 public:
  __device__ __forceinline__ TileWork(const StoredMatvec& form, const Operand& a, const Operand& x, Index i0, Index j0)
      : form_(form),
        columns_(a, i0 + lane_index(), j0 + warp(), matvec_warps),
        rows_left_(near_offset(a.rows - i0) - lane_index()),
        cols_left_(near_offset(a.cols - j0)) {
    const bool skips_diagonal = a.structure != Structure::general;
    const bool is_lower = a.band.above == 0;
    first_ = near_offset(j0 - i0 - a.band.above) - lane_index() + int{skips_diagonal && is_lower};
    end_ = near_offset(j0 - i0 + a.band.below) - lane_index() + int{!skips_diagonal || is_lower};
    const int col = warp() + lane_index() * matvec_warps;
    if (Down && col < std::min(cols_left_, int{width}))
      x_of_col_ = conjugate_if(form.conjugate_down, x.at<T>(j0 + col));
    const T* element = &x.at<T>(i0 + lane_index());
#pragma unroll
    for (int r = 0; r < rows; ++r, element += warp_threads * x.row_stride) {
      if (Across && r * warp_threads < rows_left_) x_of_rows_[r] = conjugate_if(form.conjugate_across, *element);
    }
  }

  template <bool Interior>
  __device__ __forceinline__ void run(T* col_sums) {
#pragma unroll 1
    for (int col = warp(); col < width && (Interior || col < cols_left_); col += column_batch * matvec_warps)
      take_columns<Interior>(col, col_sums);
  }

  // Conjugating x before and the sum after is equivalent to conjugating A.
  [[nodiscard]] __device__ T row_sum(int r) const { return conjugate_if(form_.conjugate_down, row_sums_[r]); }

 private:
  static __device__ int warp() { return thread_index() / warp_threads; }

  // A bit for each of the thread's rows that this column stores.
  [[nodiscard]] __device__ unsigned stored_in(int col) const {
    const auto before = [](int row) {
      return (1U << std::min(std::max(row + warp_threads - 1, 0) / warp_threads, int{rows})) - 1;
    };
    return col < cols_left_ ? before(std::min(end_ + col, rows_left_)) & ~before(first_ + col) : 0;
  }

  template <bool Interior>
  __device__ __forceinline__ void take_columns(int first_col, T* col_sums) {
    T values[column_batch][rows] = {};
    unsigned stored[column_batch];
#pragma unroll
    for (int c = 0; c < column_batch; ++c) {
      const T* column = columns_.next();
      stored[c] = Interior ? ~0U : stored_in(first_col + c * matvec_warps);
#pragma unroll
      for (int r = 0; r < rows; ++r) {
        if ((stored[c] >> r & 1U) != 0) values[c][r] = column[r * warp_threads];
      }
    }
    T sums[column_batch] = {};
#pragma unroll
    for (int c = 0; c < column_batch; ++c) {
      const T x = Down ? shuffle(x_of_col_, first_col / matvec_warps + c) : T{};
#pragma unroll
      for (int r = 0; r < rows; ++r) {
        if ((stored[c] >> r & 1U) == 0) continue;
        if (Down) row_sums_[r] = multiply_add(values[c][r], x, row_sums_[r]);
        if (Across) sums[c] = multiply_add(values[c][r], x_of_rows_[r], sums[c]);
      }
    }
    if constexpr (Across) store_col_sums(sums, first_col, col_sums);
  }

  __device__ __forceinline__ void store_col_sums(const T (&sums)[column_batch], int first_col, T* col_sums) const {
    constexpr int lanes_each = warp_threads / column_batch;
    const T sum = conjugate_if(form_.conjugate_across, warp_sums(sums));
    const int col = first_col + lane_index() / lanes_each * matvec_warps;
    if (lane_index() % lanes_each == 0 && col < cols_left_) col_sums[col] = sum;
  }

  const StoredMatvec& form_;
  RowWalker<T> columns_;
  // These count from the thread's first row, and the tile's first column.
  int rows_left_;
  int cols_left_;
  int first_;
  int end_;
  T x_of_col_{};  // For the warp's column that has this lane's number.
  T x_of_rows_[rows] = {};
  T row_sums_[rows] = {};
};

template <class T, bool Down, bool Across>
__global__ __launch_bounds__(matvec_threads, 3) void multiply_tiles(
    const __grid_constant__ MatvecPlan<T, tile_width<Down && Across>> plan) {
  wait_for_prior_grid();
  if (!Epilogue<T>(plan.call.alpha, plan.call.beta).reads_operands()) return;
  __shared__ T of_warps[matvec_warps][tile_height<T>];
  for_each_item(plan.call.batch, [&](Index item) {
    plan.tiles.visit(blockIdx.x, [&](Index i0, Index j0) {
      const Operand a = plan.form.stored.item(item);
      TileWork<T, Down, Across> work(plan.form, a, plan.call.x.item(item), i0, j0);
      T* sums = plan.sums_of(item, blockIdx.x);
      plan.tiles.is_interior(a, i0, j0) ? work.template run<true>(sums + plan.row_sums)
                                        : work.template run<false>(sums + plan.row_sums);
      if constexpr (Down) {
#pragma unroll
        for (int r = 0; r < lane_rows<T>; ++r)
          of_warps[thread_index() / warp_threads][lane_index() + r * warp_threads] = work.row_sum(r);
        __syncthreads();
        if (thread_index() < plan.row_sums) {
          T sum{};
          for (const auto& of_warp : of_warps) sum = sum + of_warp[thread_index()];
          sums[thread_index()] = sum;
        }
        __syncthreads();
      }
    });
  });
}

// This warp's share of the partial sums for element i of y.
template <class T, int Width>
__device__ T gather_sums(const MatvecPlan<T, Width>& plan, Index item, Index i) {
  const int warp = thread_index() / warp_threads;
  const auto& tiles = plan.tiles;
  T sum{};
  if (plan.form.down) {
    const Index row = i / tile_height<T>;
#pragma unroll 8
    for (Index col = tiles.first_col(row) + warp; col < tiles.end_col(row); col += matvec_warps) {
      sum = sum + plan.sums_of(item, tiles.number(row, col))[i % tile_height<T>];
    }
  }
  if (plan.form.across) {
    const Index col = i / Width;
#pragma unroll 8
    for (Index row = tiles.first_row(col) + warp; row < tiles.end_row(col); row += matvec_warps) {
      sum = sum + plan.sums_of(item, tiles.number(row, col))[plan.row_sums + i % Width];
    }
  }
  return sum;
}

// Each block finishes a warp's worth of y.
template <class T, int Width>
__global__ __launch_bounds__(matvec_threads) void finish(const __grid_constant__ MatvecPlan<T, Width> plan) {
  wait_for_prior_grid();
  const Epilogue<T> epilogue(plan.call.alpha, plan.call.beta);
  if (epilogue.is_noop()) return;
  __shared__ T of_warps[matvec_warps][warp_threads];
  const Index i = Index{blockIdx.x} * warp_threads + lane_index();
  const bool inside = i < plan.call.y.rows;
  for_each_item(plan.call.batch, [&](Index item) {
    const bool adds_diagonal = plan.call.a.structure != Structure::general && epilogue.reads_operands();
    const bool has_diagonal = adds_diagonal && inside && thread_index() < warp_threads;
    const T diagonal = has_diagonal ? element<T>(plan.call.a.item(item), i, i) : T{};
    const T x = has_diagonal ? plan.call.x.item(item).template at<T>(i) : T{};
    of_warps[thread_index() / warp_threads][lane_index()] =
        inside && epilogue.reads_operands() ? gather_sums(plan, item, i) : T{};
    __syncthreads();
    if (inside && thread_index() < warp_threads) {
      T sum{};
      for (const auto& of_warp : of_warps) sum = sum + of_warp[lane_index()];
      if (adds_diagonal) sum = plan.call.a.unit_diagonal ? sum + x : multiply_add(diagonal, x, sum);
      epilogue.update(plan.call.y.item(item).template at<T>(i), sum);
    }
    __syncthreads();
  });
}

template <class T, bool Down, bool Across>
void launch_matvec(const Matvec& call, const Target& target) {
  constexpr int width = tile_width < Down && Across > ;
  const StoredMatvec form(call.a);
  MatvecPlan<T, width> plan{call,
                            form,
                            BandTiles<tile_height<T>, width>(form.stored),
                            form.down ? std::min<Index>(tile_height<T>, form.stored.rows) : 0,
                            form.across ? std::min<Index>(width, form.stored.cols) : 0,
                            nullptr};
  Workspace workspace(target);
  plan.sums = reinterpret_cast<T*>(
      workspace.require(call.batch * plan.tiles.count() * (plan.row_sums + plan.col_sums) * Index{sizeof(T)}));
  launch_dependent(multiply_tiles<T, Down, Across>, unclamped({plan.tiles.count(), matvec_threads, 0, call.batch}),
                   target, plan);
  launch_dependent(finish<T, width>, unclamped({ceil_div(call.y.rows, warp_threads), matvec_threads, 0, call.batch}),
                   target, plan);
}

}  // namespace

void run(const Matvec& call, const Target& target) {
  with_blas_type(call.y.type, [&]<class T>(T) {
    if (call.a.mirrored()) return launch_matvec<T, true, true>(call, target);
    call.a.is_transposed ? launch_matvec<T, false, true>(call, target) : launch_matvec<T, true, false>(call, target);
  });
}

}  // namespace heddle::detail::gpu
