// Cholesky's factorisation of a lower trapezoid, with a block for each square tile. A block subtracts the products of
// the tiles to its left as they are finished, and then factors its own, or solves by the one on the diagonal.
//
// Blocks draw tiles column by column from a counter. So whatever a block waits for is held by one that is running.

#include "gpu/factor/launchers.hpp"
#include "gpu/kernels.hpp"
#include "gpu/launch.cuh"
#include "kernels/solver_steps.hpp"

namespace heddle::detail::gpu {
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
    Tile own;           // From this tile's row.
    Tile mirror;        // From the row of the tile on the diagonal.
    Real scales[Edge];  // The reciprocals of that tile's diagonal.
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
    finish();
    for_elements(i_, j_, [&](int row, int col, T* stored, bool is_stored) {
      if (is_stored) *stored = shared().own[col].values[row];
    });
    __syncthreads();
    if (thread_index() == 0 && finished_ != nullptr) store_release(finished_ + i_, static_cast<unsigned>(j_ + 1));
  }

 private:
  // A thread has adjacent rows, and every 16th column.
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
      const unsigned* counter = finished_ + (lane_index() % 2 == 0 ? one : other);
      unsigned least = 0;
      while ((least = least_in_warp(load_acquire(counter))) <= count) await_other_blocks();
      if (lane_index() == 0) shared().notice = least;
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
      add_products<0, Edge>(sums, mirror, 0);
    }
    subtract(sums);
  }

  // Adds the terms of `Count` columns of `own` and of `mirror`, to the sums from slot `First` on.
  template <int First, int Count>
  static __device__ __forceinline__ void add_products(Run (&sums)[per_thread], const Tile& mirror, int first_col) {
#pragma unroll 8
    for (int l = first_col; l < first_col + Count; ++l) {
      const Run left = shared().own[l].runs[own_run()];
#pragma unroll
      for (int q = First; q < per_thread; ++q) {
        const T right = conjugate_if(true, mirror[l].values[own_col(q)]);
#pragma unroll
        for (int p = 0; p < per_thread; ++p) sums[q].values[p] = multiply_add(left.values[p], right, sums[q].values[p]);
      }
    }
  }

  __device__ __forceinline__ void subtract(const Run (&sums)[per_thread]) {
#pragma unroll
    for (int e = 0; e < per_thread * per_thread; ++e) {
      T& x = x_[e / per_thread].values[e % per_thread];
      x = x - sums[e / per_thread].values[e % per_thread];
    }
  }

  // Leaves the result in `own`.
  __device__ __forceinline__ void finish() {
    if (i_ != j_) {
      static_cast<void>(await_rows(j_, j_, j_));
      fetch(shared().mirror, j_, j_);
      await_fetches();
      if (thread_index() < Edge) {
        const Real root = part_of(shared().mirror[thread_index()].values[thread_index()], 0);
        shared().scales[thread_index()] = root > 0 ? 1 / root : 0;
      }
    } else {
      __syncthreads();
    }
    finish_strips<0>();
  }

  // A strip has one column of each thread. It is finished by threads that hold whole rows of it, with no barrier, and
  // then applied to the later strips by them all.
  template <int Strip>
  __device__ __forceinline__ void finish_strips() {
    constexpr int first = Strip * side;
    shared().own[own_col(Strip)].runs[own_run()] = x_[Strip];
    __syncthreads();
    if (i_ != j_) {
      if (thread_index() < Edge) solve_strip(first);
    } else if (thread_index() < warp_threads) {
      const int failed = factor_strip(first);
      if (failed < cols_ && thread_index() == 0) note_failure(call_, item_, j_ * Edge + failed);
    }
    __syncthreads();
    if constexpr (Strip + 1 < per_thread) {
      if (first + side >= cols_) return;
      Run sums[per_thread] = {};
      add_products<Strip + 1, side>(sums, i_ == j_ ? shared().own : shared().mirror, first);
      subtract(sums);
      finish_strips<Strip + 1>();
    }
  }

  // Subtracts a finished element's terms from the rest of its row. `factors` is its column, from the strip's top.
  static __device__ __forceinline__ void eliminate(T (&row)[side], int c, const Run* factors) {
#pragma unroll
    for (int run = (c + 1) / per_thread; run < side / per_thread; ++run) {
      const Run some = factors[run];
#pragma unroll
      for (int later = run * per_thread; later < (run + 1) * per_thread; ++later) {
        if (later > c)
          row[later] = multiply_add(-row[c], conjugate_if(true, some.values[later % per_thread]), row[later]);
      }
    }
  }

  static __device__ __noinline__ void solve_strip(int first) {
    T row[side];
#pragma unroll
    for (int c = 0; c < side; ++c) row[c] = shared().own[first + c].values[thread_index()];
#pragma unroll
    for (int c = 0; c < side; ++c) {
      row[c] = times_real(row[c], shared().scales[first + c]);
      eliminate(row, c, &shared().mirror[first + c].runs[first / per_thread]);
    }
#pragma unroll
    for (int c = 0; c < side; ++c) shared().own[first + c].values[thread_index()] = row[c];
  }

  // Returns the first column that fails, or else Edge. Such a column becomes zeros, so that it makes no Inf or NaN.
  static __device__ __noinline__ int factor_strip(int first) {
    constexpr int per_lane = ceil_div(Edge, warp_threads);
    Column* strip = shared().own + first;
    const auto own_row = [&](int r) { return first + r * warp_threads + lane_index(); };
    T rows[per_lane][side];
#pragma unroll
    for (int e = 0; e < per_lane * side; ++e)
      rows[e / side][e % side] = own_row(e / side) < Edge ? strip[e % side].values[own_row(e / side)] : T{};
    Real square = shuffle(part_of(rows[0][0], 0), 0);
    Real own_square = 1;
#pragma unroll
    for (int c = 0; c < side; ++c) {
      if (lane_index() == c) own_square = square;
      const Real root = reciprocal_root(square > 0 ? square : 1);
      const Real scale = square > 0 ? root : 0;
#pragma unroll
      for (int r = 0; r < per_lane; ++r) {
        rows[r][c] = times_real(rows[r][c], scale);
        if (own_row(r) < Edge) strip[c].values[own_row(r)] = rows[r][c];
      }
      if (c + 1 == side) break;
      // The next square needs only its own row, so it does not wait for shared memory.
      const T own = rows[0][c];
      square = shuffle(part_of(multiply_add(-own, conjugate_if(true, own), rows[0][(c + 1) % side]), 0), c + 1);
      sync_warp();
#pragma unroll
      for (auto& row : rows) eliminate(row, c, &strip[c].runs[first / per_thread]);
    }
    sync_warp();
    if (lane_index() < side)
      strip[lane_index()].values[own_row(0)] = from_real<T>(own_square > 0 ? std::sqrt(own_square) : own_square);
    return least_in_warp(own_square > 0 ? Edge : own_row(0));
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
    // A second block on a multiprocessor slows the chain, so it pays only if a column of tiles would fill the GPU.
    const Index wave = target.chip.multiprocessors;
    blocks = std::min(tiling.count() * call.batch, tiling.down * call.batch > wave ? 2 * wave : wave);
  }
  launch_dependent(factor_tiles<T, Edge>, {blocks, tile_threads, sizeof(typename CholeskyTile<T, Edge>::Shared)},
                   target, call, tiling);
}

}  // namespace

void launch_cholesky(const Factor& call, const Target& target) {
  with_blas_type(call.a.type, [&]<class T>(T) {
    if (call.a.rows <= side) return launch_tiles<T, side>(call, target);
    if constexpr (sizeof(typename CholeskyTile<T, 4 * side>::Shared) <= platform::most_shared_bytes) {
      if (call.a.rows > 2 * side) return launch_tiles<T, 4 * side>(call, target);
    }
    launch_tiles<T, 2 * side>(call, target);
  });
}

}  // namespace heddle::detail::gpu
