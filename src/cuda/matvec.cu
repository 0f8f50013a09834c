// Matrix-vector products on any storage. Each block reads one tile of the stored columns once, and leaves partial sums
// for its rows, its columns or both. A second kernel adds those in a fixed order, which also lets y be x.

#include "cuda/band_tiles.hpp"
#include "cuda/kernels.hpp"
#include "cuda/launch.cuh"
#include "cuda/workspace.hpp"
#include "kernels/epilogue.hpp"
#include "kernels/level2.hpp"

namespace heddle::detail::cuda {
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

// Which of a tile's elements are stored, counted from one thread's first row and from the tile's first column.
class StoredPart {
 public:
  __device__ StoredPart(const Operand& a, Index i, Index j0)
      : rows_(near(a.rows - i)),
        cols_(near(a.cols - j0)),
        diagonal_(near(j0 - i)),
        first_(near(j0 - i - a.band.above)),
        last_(near(j0 - i + a.band.below)) {}

  [[nodiscard]] __device__ bool has_col(int col) const { return col < cols_; }
  [[nodiscard]] __device__ bool has_row(int row) const { return row < rows_; }
  [[nodiscard]] __device__ bool has(int row, int col) const {
    return has_row(row) && has_col(col) && row - col >= first_ && row - col <= last_;
  }
  [[nodiscard]] __device__ bool on_diagonal(int row, int col) const { return row - col == diagonal_; }

 private:
  static __device__ int near(Index offset) {
    return static_cast<int>(std::max<Index>(-4096, std::min<Index>(offset, 4096)));
  }

  int rows_;
  int cols_;
  int diagonal_;
  int first_;
  int last_;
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

// One thread's part of a tile. Its warp takes every matvec_warps-th column.
template <class T, bool Down, bool Across>
struct TileWork {
  static constexpr int rows = lane_rows<T>;
  const StoredMatvec& form;
  Operand a;
  Operand x;
  Index i;  // This lane's first row. Its others are a warp apart.
  Index j0;
  T x_of_rows[rows] = {};
  T row_sums[rows] = {};

  template <bool Interior>
  __device__ __forceinline__ void take_columns(const StoredPart& part, int first_col, T* col_sums) {
    T values[column_batch][rows];
    T x_of_cols[column_batch];
#pragma unroll
    for (int c = 0; c < column_batch; ++c) {
      const int col = first_col + c * matvec_warps;
      const T* column = a.address<T>(i, j0 + col);
      x_of_cols[c] = Down && (Interior || part.has_col(col)) ? x.at<T>(j0 + col) : T{};
#pragma unroll
      for (int r = 0; r < rows; ++r) {
        const int row = r * warp_threads;
        const bool is_read = Interior || (part.has(row, col) && !(a.unit_diagonal && part.on_diagonal(row, col)));
        values[c][r] = is_read ? column[row] : one<T>();
      }
    }
    T sums[column_batch] = {};
#pragma unroll
    for (int c = 0; c < column_batch; ++c) {
      const int col = first_col + c * matvec_warps;
#pragma unroll
      for (int r = 0; r < rows; ++r) {
        if (Interior || part.has(r * warp_threads, col))
          add(values[c][r], x_of_cols[c], r, !Interior && part.on_diagonal(r * warp_threads, col), sums[c]);
      }
    }
    if constexpr (Across) {
      constexpr int lanes_each = warp_threads / column_batch;
      const T sum = warp_sums(sums);
      const int col = first_col + lane_index() / lanes_each * matvec_warps;
      if (lane_index() % lanes_each == 0 && part.has_col(col)) col_sums[col] = sum;
    }
  }

  __device__ __forceinline__ void add(T value, T x_of_col, int r, bool on_diagonal, T& col_sum) {
    value = real_part_if(on_diagonal && a.structure == Structure::hermitian, value);
    if (Down) row_sums[r] = multiply_add(conjugate_if(form.conjugate_down, value), x_of_col, row_sums[r]);
    if (Across && !(Down && on_diagonal))
      col_sum = multiply_add(conjugate_if(form.conjugate_across, value), x_of_rows[r], col_sum);
  }

  __device__ __forceinline__ void run(bool interior, T* col_sums) {
    const StoredPart part(a, i, j0);
#pragma unroll
    for (int r = 0; r < rows; ++r) {
      if (Across && part.has_row(r * warp_threads)) x_of_rows[r] = x.at<T>(i + r * warp_threads);
    }
    const auto take_all = [&]<bool Interior>() {
#pragma unroll 1
      for (int col = thread_index() / warp_threads;
           col < tile_width < Down && Across > &&(Interior || part.has_col(col)); col += column_batch * matvec_warps)
        take_columns<Interior>(part, col, col_sums);
    };
    interior ? take_all.template operator()<true>() : take_all.template operator()<false>();
  }
};

template <class T, bool Down, bool Across>
__global__ __launch_bounds__(matvec_threads, 3) void multiply_tiles(
    const __grid_constant__ MatvecPlan<T, tile_width<Down && Across>> plan) {
  wait_for_prior_grid();
  if (!Epilogue<T>(plan.call.alpha, plan.call.beta).reads_operands()) return;
  __shared__ T of_warps[matvec_warps][tile_height<T>];
  for_each_item(plan.call.batch, [&](Index item) {
    plan.tiles.visit(blockIdx.x, [&](Index i0, Index j0) {
      TileWork<T, Down, Across> work{plan.form, plan.form.stored.item(item), plan.call.x.item(item), i0 + lane_index(),
                                     j0};
      T* sums = plan.sums_of(item, blockIdx.x);
      work.run(plan.tiles.is_interior(work.a, i0, j0), sums + plan.row_sums);
      if constexpr (Down) {
#pragma unroll
        for (int r = 0; r < lane_rows<T>; ++r)
          of_warps[thread_index() / warp_threads][lane_index() + r * warp_threads] = work.row_sums[r];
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
    of_warps[thread_index() / warp_threads][lane_index()] =
        inside && epilogue.reads_operands() ? gather_sums(plan, item, i) : T{};
    __syncthreads();
    if (inside && thread_index() < warp_threads) {
      T sum{};
      for (const auto& of_warp : of_warps) sum = sum + of_warp[lane_index()];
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
  launch_dependent(multiply_tiles<T, Down, Across>, {plan.tiles.count(), matvec_threads, 0, call.batch}, target, plan);
  launch_dependent(finish<T, width>, {ceil_div(call.y.rows, warp_threads), matvec_threads, 0, call.batch}, target,
                   plan);
}

}  // namespace

void run(const Matvec& call, const Target& target) {
  with_blas_type(call.y.type, [&]<class T>(T) {
    if (call.a.mirrored()) return launch_matvec<T, true, true>(call, target);
    call.a.is_transposed ? launch_matvec<T, false, true>(call, target) : launch_matvec<T, true, false>(call, target);
  });
}

}  // namespace heddle::detail::cuda
