// Cholesky's factorisation of a lower trapezoid, with a block for each square tile. A block subtracts the products of
// the tiles to its left as they are finished, and then factors its own, or solves by the one on the diagonal.
//
// Blocks draw tiles column by column from a counter. So whatever a block waits for is held by one that is running.

#include "cuda/factor/launchers.hpp"
#include "cuda/factor/mailbox.cuh"
#include "cuda/kernels.hpp"
#include "kernels/solver_steps.hpp"

namespace heddle::detail::cuda {
namespace {

// The threads of a block form a square.
constexpr int side = 16;
constexpr int tile_threads = side * side;

struct Tiling {
  Index down;
  Index across;
  // The next ticket, and then how many tiles are finished in each row of each item. Null for items of one tile.
  unsigned* counters;

  [[nodiscard]] constexpr Index count() const { return across * down - across * (across - 1) / 2; }
};

template <class T, int Edge>
class CholeskyTile {
  using Real = RealOf<T>;
  static constexpr int per_thread = Edge / side;

  struct alignas(std::min<int>(per_thread * sizeof(T), vector_bytes)) Run {
    T values[per_thread];
  };

  // A column of a tile. The padding spreads a row over the banks.
  union alignas(vector_bytes) Column {
    T values[Edge + vector_bytes / sizeof(T)];
    Run runs[side];
  };
  using Tile = Column[Edge];

 public:
  struct Shared {
    Tile own;     // From this tile's row.
    Tile mirror;  // From the row of the tile on the diagonal.
    Real scales[Edge];
    unsigned notice;
  };

  __device__ CholeskyTile(const Factor& call, const Tiling& tiling, Index item, Index i, Index j)
      : call_(call),
        a_(call.a.item(item)),
        item_(item),
        i_(i),
        j_(j),
        cols_(static_cast<int>(std::min<Index>(Edge, a_.cols - j * Edge))),
        finished_(tiling.counters != nullptr ? tiling.counters + 1 + item * tiling.down : nullptr) {}

  static __device__ Shared& shared() { return *reinterpret_cast<Shared*>(dynamic_shared()); }

  __device__ __forceinline__ void run() {
    fetch(shared().own, i_, j_);
    await_fetches();
    for_own_elements([&](T& x, int row, int col) { x = shared().own[col].values[row]; });
    subtract_products();
    i_ == j_ ? factor() : solve();
    __syncthreads();
    for_elements(i_, j_, [&](int row, int col, T* stored, bool is_stored) {
      if (is_stored) *stored = finished_element(row, col);
    });
    __syncthreads();
    if (thread_index() == 0 && finished_ != nullptr) store_release(finished_ + i_, static_cast<unsigned>(j_ + 1));
  }

 private:
  // A thread has adjacent rows, and every 16th column. So half a warp has whole rows.
  static __device__ int own_run() { return thread_index() / side; }
  static __device__ int own_col(int q) { return thread_index() % side + q * side; }

  template <class F>
  __device__ __forceinline__ void for_own_elements(F f) {
#pragma unroll
    for (int e = 0; e < per_thread * per_thread; ++e)
      f(x_[e / per_thread].values[e % per_thread], own_run() * per_thread + e % per_thread, own_col(e / per_thread));
  }

  // Calls f(row, column, address, whether it is in the trapezoid), with adjacent threads on adjacent addresses.
  template <class F>
  __device__ __forceinline__ void for_elements(Index i, Index j, F f) const {
    constexpr int step = tile_threads / Edge;
    const bool by_columns = !a_.is_transposed;
    int row = by_columns ? thread_index() % Edge : thread_index() / Edge;
    int col = by_columns ? thread_index() / Edge : thread_index() % Edge;
    const auto rows = static_cast<int>(std::min<Index>(Edge, a_.rows - i * Edge));
    const auto cols = static_cast<int>(std::min<Index>(Edge, a_.cols - j * Edge));
    T* address = &a_.at<T>(i * Edge + row, j * Edge + col);
    const Index stride = step * (by_columns ? a_.col_stride : a_.row_stride);
#pragma unroll 4
    for (int e = 0; e < Edge; e += step, address += stride) {
      f(row, col, address, row < rows && col < cols && (i > j || row >= col));
      (by_columns ? col : row) += step;
    }
  }

  __device__ __forceinline__ void fetch(Tile& to, Index i, Index j) const {
    for_elements(i, j, [&](int row, int col, const T* stored, bool is_stored) {
      cp_async_element(shared_address(&to[col].values[row]), stored, is_stored);
    });
  }

  static __device__ void await_fetches() {
    cp_async_wait_all();
    __syncthreads();
  }

  // Waits until both rows have more finished tiles than `count`, and returns how many they have.
  [[nodiscard]] __device__ Index await_rows(Index one, Index other, Index count) const {
    if (thread_index() < warp_threads) {
      unsigned seen = 0;
      poll([&] { return (seen = load_acquire(finished_ + (lane_index() % 2 == 0 ? one : other))) > count; });
      shared().notice = __reduce_min_sync(full_mask, seen);
    }
    __syncthreads();
    return shared().notice;
  }

  __device__ __forceinline__ void subtract_products() {
    const Tile& mirror = i_ == j_ ? shared().own : shared().mirror;
    Run sums[per_thread] = {};
#pragma unroll 1
    for (Index k = 0, ready = 0; k < j_; ++k) {
      if (k < ready) {
        __syncthreads();
      } else {
        ready = await_rows(i_, j_, k);
      }
      fetch(shared().own, i_, k);
      if (i_ != j_) fetch(shared().mirror, j_, k);
      await_fetches();
#pragma unroll 8
      for (int l = 0; l < Edge; ++l) {
        const Run left = shared().own[l].runs[own_run()];
#pragma unroll
        for (int q = 0; q < per_thread; ++q) add_multiple(sums[q], left, mirror[l].values[own_col(q)]);
      }
    }
#pragma unroll
    for (int e = 0; e < per_thread * per_thread; ++e) {
      T& x = x_[e / per_thread].values[e % per_thread];
      x = x - sums[e / per_thread].values[e % per_thread];
    }
  }

  // sum += x times the conjugate of `factor`.
  static __device__ __forceinline__ void add_multiple(Run& sum, const Run& x, T factor) {
#pragma unroll
    for (int p = 0; p < per_thread; ++p)
      sum.values[p] = multiply_add(x.values[p], conjugate_if(true, factor), sum.values[p]);
  }

  // Subtracts the terms of L's column c, in this thread's rows, from its later columns. Those start in slot `first`.
  template <class Factors>
  __device__ __forceinline__ void eliminate(int first, int c, Run column, Real scale, Factors factor_in) {
#pragma unroll
    for (T& value : column.values) value = times_real(value, -scale);
#pragma unroll
    for (int q = 0; q < per_thread; ++q) {
      if (q > first || (q == first && own_col(q) > c)) add_multiple(x_[q], column, factor_in(own_col(q)));
    }
  }

  // A column that fails becomes zeros, so that it makes no Inf or NaN.
  static __device__ Real scale_for(Real square) { return square > 0 ? reciprocal_root(square) : 0; }

  // This and `solve` leave each column in `own` before its scaling, which is off the path from one column to the next.
  __device__ __forceinline__ void factor() {
    __syncthreads();
    bool has_failed = false;
#pragma unroll
    for (int q = 0; q < per_thread; ++q) {
#pragma unroll 1
      for (int c = q * side; c < std::min(cols_, (q + 1) * side); ++c) {
        Column& column = shared().own[c];
        if (own_col(q) == c) column.runs[own_run()] = x_[q];
        __syncthreads();
        const Real square = part_of(column.values[c], 0);
        if (!(square > 0) && !has_failed) {
          has_failed = true;
          if (thread_index() == 0) note_failure(call_, item_, j_ * Edge + c);
        }
        const Real scale = scale_for(square);
        eliminate(q, c, column.runs[own_run()], scale, [&](int row) { return times_real(column.values[row], scale); });
      }
    }
    if (thread_index() < cols_) {
      const Real square = part_of(shared().own[thread_index()].values[thread_index()], 0);
      shared().scales[thread_index()] = scale_for(square);
      shared().mirror[0].values[thread_index()] = from_real<T>(square > 0 ? std::sqrt(square) : square);
    }
  }

  __device__ __forceinline__ void solve() {
    static_cast<void>(await_rows(j_, j_, j_));
    fetch(shared().mirror, j_, j_);
    await_fetches();
    if (thread_index() < Edge) {
      const Real root = part_of(shared().mirror[thread_index()].values[thread_index()], 0);
      shared().scales[thread_index()] = root > 0 ? 1 / root : 0;
    }
    __syncthreads();
#pragma unroll
    for (int q = 0; q < per_thread; ++q) {
#pragma unroll 4
      for (int c = q * side; c < (q + 1) * side; ++c) {
        const Run column = shuffle(x_[q], lane_index() / side * side + c % side);
        eliminate(q, c, column, shared().scales[c], [&](int row) { return shared().mirror[c].values[row]; });
      }
      shared().own[own_col(q)].runs[own_run()] = x_[q];
    }
  }

  [[nodiscard]] __device__ T finished_element(int row, int col) const {
    if (i_ == j_ && row == col) return shared().mirror[0].values[col];
    return times_real(shared().own[col].values[row], shared().scales[col]);
  }

  const Factor& call_;
  Operand a_;
  Index item_;
  Index i_;
  Index j_;
  int cols_;
  unsigned* finished_;
  Run x_[per_thread];
};

template <class T, int Edge>
__global__ __launch_bounds__(tile_threads, 2) void factor_tiles(const __grid_constant__ Factor call, Tiling tiling) {
  using Tile = CholeskyTile<T, Edge>;
  wait_for_prior_grid();
#pragma unroll 1
  for (Index ticket = blockIdx.x;; ticket += gridDim.x) {
    if (tiling.counters != nullptr) {
      if (thread_index() == 0) Tile::shared().notice = atomicAdd(tiling.counters, 1U);
      __syncthreads();
      ticket = Tile::shared().notice;
    }
    if (ticket >= tiling.count() * call.batch) return;
    Index j = 0;
    Index below = ticket / call.batch;
    for (; below >= tiling.down - j; ++j) below -= tiling.down - j;
    Tile(call, tiling, ticket % call.batch, j + below, j).run();
  }
}

__global__ __launch_bounds__(tile_threads) void clear_counters(unsigned* counters, Index count) {
  wait_for_prior_grid();
  for (Index at = grid_thread_index(); at < count; at += grid_threads()) counters[at] = 0;
}

template <class T, int Edge>
void launch_tiles(const Factor& call, const Target& target) {
  Tiling tiling{ceil_div(call.a.rows, Edge), ceil_div(call.a.cols, Edge), nullptr};
  Index blocks = call.batch;
  if (tiling.down > 1) {
    tiling.counters = static_cast<unsigned*>(call.workspace);
    const Index count = 1 + tiling.down * call.batch;
    launch_dependent(clear_counters, {ceil_div(count, tile_threads), tile_threads}, target, tiling.counters, count);
    blocks = std::min<Index>(tiling.count() * call.batch, knob("K_PER_SM", 2) * target.chip.multiprocessors);
  }
  launch_dependent(factor_tiles<T, Edge>, {blocks, tile_threads, sizeof(typename CholeskyTile<T, Edge>::Shared)},
                   target, call, tiling);
}

}  // namespace

void launch_cholesky(const Factor& call, const Target& target) {
  with_blas_type(call.a.type, [&]<class T>(T) {
    if (call.a.rows <= side) return launch_tiles<T, side>(call, target);
    // Two tiles must fit in the shared memory of any GPU.
    if constexpr (sizeof(T) <= 8) {
      if (call.a.rows > 2 * side && knob("K_EDGE", 64) == 64) return launch_tiles<T, 4 * side>(call, target);
    }
    launch_tiles<T, 2 * side>(call, target);
  });
}

}  // namespace heddle::detail::cuda
