// Multiplies or solves by a triangle that fits in shared memory. A team of eight lanes holds two columns of B in
// registers, with every eighth row in each lane, and broadcasts the rows one by one with shuffles.

#include "cuda/launch.cuh"
#include "cuda/ptx.cuh"
#include "cuda/sm90/launchers.hpp"
#include "kernels/triangle.hpp"

namespace heddle::detail::cuda::sm90 {
namespace {

constexpr int triangle_threads = 256;
constexpr int team = 8;
constexpr int team_cols = 2;
constexpr int block_cols = triangle_threads / team * team_cols;

// A lower triangle, with no conjugation. An upper one is held with its rows and columns reversed.
template <class T, int Edge>
struct Triangle {
  static constexpr int edge = Edge;
  static constexpr int own_rows = edge / team;
  static constexpr int run = vector_bytes / sizeof(T);

  /// Some of one lane's rows in one column.
  struct alignas(vector_bytes) Run {
    T items[run];
  };

  Run columns[edge][edge / run + 1];
  T diagonal[edge];  ///< Or its reciprocals.

  /// Returns whether `diagonal` holds reciprocals, which a solve uses if all are in range.
  __device__ bool load(const Operand& a, bool solves) {
    const auto n = static_cast<int>(a.rows);
    const auto stored_index = [&](int i) { return LowerTriangle<T>::stored_index(a, i); };
    const bool by_columns = a.row_stride == 1;
#pragma unroll 4
    for (int e = thread_index(); e < edge * (by_columns ? n : edge); e += triangle_threads) {
      const int i = by_columns ? e % edge : e / edge;
      const int j = by_columns ? e / edge : e % edge;
      if (i <= j) continue;
      const SharedAddress to = shared_address(&columns[j][i / team / run * team + i % team].items[i / team % run]);
      cp_async_element(to, &a.at<T>(stored_index(i), stored_index(j)), i < n);
    }
    const int i = thread_index();
    const T own = i < n ? stored_element(a, &a.at<T>(stored_index(i), stored_index(i)), true) : one<T>();
    const T reciprocal = divide(one<T>(), own);
    const bool inverted = __syncthreads_and(solves && is_ordinary(reciprocal)) != 0;
    if (i < edge) diagonal[i] = inverted ? reciprocal : own;
    cp_async_wait_all();
    __syncthreads();
    return inverted;
  }
};

template <class T, bool Solve>
constexpr int edge_of =
    triangle_edge(std::is_same_v<T, f64> ? Type::f64 : (sizeof(T) == 16 ? Type::c64 : Type::f32), Solve);

template <class T, bool Solve>
class Columns {
  using Shared = Triangle<T, edge_of<T, Solve>>;
  static constexpr int own_rows = Shared::own_rows;
  static constexpr int run = Shared::run;

 public:
  // Conjugating B before and after is equivalent to conjugating A.
  __device__ Columns(const TriangleBlock& call, Index first) : a_(call.a), b_(call.b), first_(first) {
    const auto load = [&](T& own, const T* stored) { own = conjugate_if(a_.conjugated, *stored); };
    if (Solve || !call.adds()) {
      for_each(x_, b_, load);
      return;
    }
    for_each(sums_, b_, load);
    for_each(x_, call.source, [&, scale = value_of<T>(call.gate)](T& own, const T* stored) {
      own = conjugate_if(a_.conjugated, times(scale, *stored));
    });
  }

  __device__ __forceinline__ void store() {
    for_each(x_, b_, [&](const T& own, T* stored) { *stored = conjugate_if(a_.conjugated, own); });
  }

  __device__ __forceinline__ void apply(const Shared& triangle, bool inverted) {
#pragma unroll
    for (int r = 0; r < own_rows; ++r) {
      const int count = std::min(static_cast<int>(a_.rows) - r * team, int{team});
#pragma unroll 1
      for (int owner = 0; owner < count; ++owner) eliminate(triangle, r, owner, inverted);
      if constexpr (!Solve) add_own_terms(triangle, r);
    }
  }

 private:
  using Values = T[own_rows][team_cols];

  // Broadcasts row `r` of lane `owner`, and adds its term to every later row's sum. A solve first divides that row by
  // its diagonal.
  __device__ __forceinline__ void eliminate(const Shared& triangle, int r, int owner, bool inverted) {
    const int j = r * team + owner;
    T factors[team_cols];
#pragma unroll
    for (int c = 0; c < team_cols; ++c) {
      T& factor = factors[c] = shuffle(Solve ? x_[r][c] - sums_[r][c] : x_[r][c], lane_index() - lane_ + owner);
      if (Solve && !a_.unit_diagonal)
        factor = inverted ? multiply(triangle.diagonal[j], factor) : divide_out_of_line(factor, triangle.diagonal[j]);
      if (Solve && lane_ == owner) x_[r][c] = factor;
    }
#pragma unroll
    for (int first = 0; first < own_rows; first += run) {
      if (first + run <= r) continue;
      const auto terms = triangle.columns[j][first / run * team + lane_];
#pragma unroll
      for (int e = 0; e < run * team_cols; ++e) {
        const int row = first + e / team_cols;
        T& sum = sums_[row][e % team_cols];
        if (row > r || (row == r && lane_ > owner))
          sum = multiply_add(terms.items[e / team_cols], factors[e % team_cols], sum);
      }
    }
  }

  __device__ __forceinline__ void add_own_terms(const Shared& triangle, int r) {
#pragma unroll
    for (int c = 0; c < team_cols; ++c) {
      T& x = x_[r][c];
      x = a_.unit_diagonal ? x + sums_[r][c] : multiply_add(triangle.diagonal[r * team + lane_], x, sums_[r][c]);
    }
  }

  static __device__ __noinline__ T divide_out_of_line(T x, T by) { return divide(x, by); }

  // Calls f(this lane's value, its address in `matrix`).
  template <class F>
  __device__ __forceinline__ void for_each(Values& values, const Operand& matrix, F f) {
    const Index first_col = first_ + thread_index() / team * team_cols;
    T* first = &matrix.at<T>(LowerTriangle<T>::stored_index(a_, lane_), first_col);
    const Index step = (a_.band.above == 0 ? team : -team) * matrix.row_stride;
    const int rows = static_cast<int>(a_.rows) - lane_;
#pragma unroll
    for (int c = 0; c < team_cols; ++c) {
      if (first_col + c >= matrix.cols) break;
#pragma unroll
      for (int r = 0; r < own_rows; ++r) {
        if (r * team < rows) f(values[r][c], first + r * step + c * matrix.col_stride);
      }
    }
  }

  const Operand& a_;
  const Operand& b_;
  Index first_;
  int lane_ = thread_index() % team;
  Values x_ = {};
  Values sums_ = {};  // They leave out each row's diagonal term.
};

template <class T, bool Solve>
__global__ __launch_bounds__(triangle_threads) void apply_triangle(const __grid_constant__ TriangleBlock call) {
  extern __shared__ uint4 triangle_memory[];
  auto& triangle = *reinterpret_cast<Triangle<T, edge_of<T, Solve>>*>(triangle_memory);
  wait_for_prior_grid();
  if (resolved(call.gate).is(0)) return;
  for_each_item(call.batch, [&](Index item) {
    const TriangleBlock own = call.item(item);
    const Index start = Index{blockIdx.x} * block_cols;
    bool inverted = false;
#pragma unroll 1
    for (Index first = start; first < call.b.cols; first += Index{gridDim.x} * block_cols) {
      Columns<T, Solve> columns(own, first);
      if (first == start) inverted = triangle.load(own.a, Solve);
      columns.apply(triangle, inverted);
      columns.store();
    }
    __syncthreads();
  });
}

}  // namespace

void run(const TriangleBlock& call, const Target& target) {
  with_blas_type(call.b.type, [&]<class T>(T) {
    // With more than about twelve blocks for each multiprocessor, each takes more columns, to load the triangle less
    // often.
    const Index blocks =
        std::min(ceil_div(call.b.cols, block_cols), ceil_div(Index{12} * target.chip.multiprocessors, call.batch));
    const int shared_bytes =
        call.solve ? sizeof(Triangle<T, edge_of<T, true>>) : sizeof(Triangle<T, edge_of<T, false>>);
    const Grid grid{blocks, triangle_threads, shared_bytes, call.batch};
    launch_dependent(call.solve ? apply_triangle<T, true> : apply_triangle<T, false>, grid, target, call);
  });
}

}  // namespace heddle::detail::cuda::sm90
