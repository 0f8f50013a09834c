// Multiplies or solves by a triangle that fits in shared memory. A warp holds a few columns of B in registers, with
// every 32nd row in each lane, and broadcasts the rows one by one.

#include "gpu/kernels.hpp"
#include "gpu/launch.cuh"
#include "kernels/number.hpp"
#include "kernels/triangle.hpp"

namespace heddle::detail::gpu {
namespace {

constexpr int triangle_threads = 256;
constexpr int triangle_warps = triangle_threads / warp_threads;

// The part of a lower triangle below its diagonal, with no conjugation. An upper one is held with its rows and columns
// reversed. It lies in squares of 32, whose swizzle spreads both rows and columns over the banks.
template <class T, int Groups>
class Triangle {
 public:
  [[nodiscard]] __device__ const T& at(int row_group, int col_group, int row, int col) const {
    return squares_[row_group * (row_group + 1) / 2 + col_group][col * warp_threads + (row ^ col)].value;
  }

  __device__ void load(const Operand& a) {
    const int sign = a.band.above == 0 ? 1 : -1;
    const Index down = sign * a.row_stride;
    const Index across = sign * a.col_stride;
    const Index corner = as_lower(a, 0);
    const bool by_columns = a.row_stride == 1;
#pragma unroll 1
    for (int slow = thread_index() / warp_threads; slow < warp_threads; slow += triangle_warps) {
      const int row = by_columns ? lane_index() : slow;
      const int col = by_columns ? slow : lane_index();
      const T* first = &a.at<T>(corner, corner) + row * down + col * across;
#pragma unroll
      for (int r = 0; r < Groups; ++r) {
        if (r * warp_threads >= a.rows) break;
#pragma unroll
        for (int c = 0; c <= r; ++c) {
          const bool is_stored = r * warp_threads + row < a.rows && (c < r || col < row);
          cp_async_element(shared_address(&at(r, c, row, col)), first + (r * down + c * across) * warp_threads,
                           is_stored);
        }
      }
    }
    cp_async_wait_all();
    __syncthreads();
  }

 private:
  Whole<T> squares_[Groups * (Groups + 1) / 2][warp_threads * warp_threads];
};

template <class T, bool Solve, bool Narrow>
class Columns {
  static constexpr Type single_type = complex_number<T> ? Type::c32 : Type::f32;
  static constexpr Type double_type = complex_number<T> ? Type::c64 : Type::f64;
  static constexpr Type type = alignof(T) == 4 ? single_type : double_type;
  static constexpr int groups = triangle_edge(type, Solve) / warp_threads;
  static constexpr int run = vector_bytes / sizeof(T);

  struct alignas(vector_bytes) Run {
    T items[run];
  };

 public:
  /// A solve is a chain of dependent steps, so its warps take few columns and spread over more of the GPU. They
  /// take one each if B is so narrow that all its blocks run at once.
  static constexpr int usual_count = type == Type::c32 || (Solve && type != Type::f32) ? 2 : 4;
  static constexpr int count = Narrow ? 1 : usual_count;

  struct Shared {
    Triangle<T, groups> triangle;
    /// A multiply broadcasts its rows from here, since one wide load does the work of four shuffles.
    Run inputs[Solve ? 1 : triangle_warps][Solve ? 1 : count][Solve ? 1 : groups * warp_threads / run];
  };

  // Conjugating B before and after is equivalent to conjugating A.
  __device__ __forceinline__ Columns(const TriangleBlock& call, Index first)
      : a_(call.a), b_(call.b), first_(first + thread_index() / warp_threads * count) {
    const auto load = [&](T& own, const T* stored) { own = *stored; };
    const bool adds = !Solve && call.adds();
    adds ? for_each(x_, call.source, load) : for_each(x_, b_, load);
    if (adds) for_each(sums_, b_, load);
#pragma unroll
    for (int r = 0; r < groups; ++r) {
      const int i = r * warp_threads + lane_index();
      const Index stored = as_lower(a_, i);
      diagonal_[r] = i < a_.rows && !a_.unit_diagonal ? a_.at<T>(stored, stored) : one<T>();
    }
    scale_ = adds ? value_of<T>(call.gate) : one<T>();
  }

  __device__ __forceinline__ void apply(Shared& shared) {
#pragma unroll
    for (int e = 0; e < groups * count; ++e) {
      T& x = x_[e / count][e % count];
      x = conjugate_if(a_.conjugated, Solve ? x : times(scale_, x));
      if (!Solve) sums_[e / count][e % count] = conjugate_if(a_.conjugated, sums_[e / count][e % count]);
    }
    if constexpr (Solve) {
      solve(shared.triangle);
    } else {
      multiply_by(shared);
    }
    for_each(x_, b_, [&](const T& own, T* stored) { *stored = conjugate_if(a_.conjugated, own); });
  }

 private:
  using Values = T[groups][count];

  // Adds the terms of row `owner` of group r to every later row's sum. Zeros are never multiplied.
  __device__ __forceinline__ void eliminate(const Triangle<T, groups>& triangle, int r, int owner,
                                            const T (&factors)[count]) {
#pragma unroll
    for (int later = 0; later < groups; ++later) {
      if (later < r) continue;
      const T term = triangle.at(later, r, lane_index(), owner);
#pragma unroll
      for (int c = 0; c < count; ++c) {
        if (later > r || lane_index() > owner) sums_[later][c] = multiply_add(term, factors[c], sums_[later][c]);
      }
    }
  }

  template <int Unrolling, class OverDiagonal>
  __device__ __forceinline__ void solve_group(const Triangle<T, groups>& triangle, int r, OverDiagonal over_diagonal) {
    const auto solved = [&](int c) {
      const T rest = x_[r][c] - sums_[r][c];
      return complex_number<T> && a_.unit_diagonal ? rest : over_diagonal(rest);
    };
    // The rows past the triangle's last are zeros.
    const int end = std::min(static_cast<int>(a_.rows) - r * warp_threads, int{warp_threads});
#pragma unroll 1
    for (int first = 0; first < end; first += Unrolling) {
#pragma unroll
      for (int owner = first; owner < first + Unrolling; ++owner) {
        T factors[count];
#pragma unroll
        for (int c = 0; c < count; ++c) factors[c] = shuffle(solved(c), owner);
        eliminate(triangle, r, owner, factors);
      }
    }
#pragma unroll
    for (int c = 0; c < count; ++c) x_[r][c] = solved(c);
  }

  __device__ __forceinline__ void solve(const Triangle<T, groups>& triangle) {
    T reciprocals[groups];
#pragma unroll
    for (int r = 0; r < groups; ++r)
      reciprocals[r] = a_.unit_diagonal ? one<T>() : divide_out_of_line(one<T>(), diagonal_[r]);
#pragma unroll
    for (int r = 0; r < groups; ++r) {
      if (!in_any_lane(!is_ordinary(reciprocals[r]))) {
        solve_group<4>(triangle, r, [&](T x) { return multiply(reciprocals[r], x); });
      } else {
        solve_group<1>(triangle, r, [&](T x) { return divide_out_of_line(x, diagonal_[r]); });
      }
    }
  }

  __device__ __forceinline__ void multiply_by(Shared& shared) {
    auto& inputs = shared.inputs[thread_index() / warp_threads];
    sync_warp();
#pragma unroll
    for (int e = 0; e < groups * count; ++e) {
      const int i = e / count * warp_threads + lane_index();
      inputs[e % count][i / run].items[i % run] = x_[e / count][e % count];
    }
    sync_warp();
#pragma unroll
    for (int r = 0; r < groups; ++r) {
      const int end = std::min(static_cast<int>(a_.rows) - r * warp_threads, int{warp_threads});
#pragma unroll 2
      for (int first = 0; first < end; first += run) {
        Run runs[count];
#pragma unroll
        for (int c = 0; c < count; ++c) runs[c] = inputs[c][(r * warp_threads + first) / run];
#pragma unroll
        for (int e = 0; e < run; ++e) {
          T factors[count];
#pragma unroll
          for (int c = 0; c < count; ++c) factors[c] = runs[c].items[e];
          eliminate(shared.triangle, r, first + e, factors);
        }
      }
#pragma unroll
      for (int c = 0; c < count; ++c)
        x_[r][c] = a_.unit_diagonal ? x_[r][c] + sums_[r][c] : multiply_add(diagonal_[r], x_[r][c], sums_[r][c]);
    }
  }

  static __device__ __noinline__ T divide_out_of_line(T x, T by) { return divide(x, by); }

  // Calls f(this lane's value, its address in `matrix`).
  template <class F>
  __device__ __forceinline__ void for_each(Values& values, const Operand& matrix, F f) {
    T* column = &matrix.at<T>(as_lower(a_, lane_index()), first_);
    const Index step = (a_.band.above == 0 ? warp_threads : -warp_threads) * matrix.row_stride;
    const int rows = static_cast<int>(a_.rows) - lane_index();
    const auto cols = static_cast<int>(std::min<Index>(matrix.cols - first_, count));
#pragma unroll
    for (int c = 0; c < count; ++c, column += matrix.col_stride) {
#pragma unroll
      for (int r = 0; r < groups; ++r) {
        if (c < cols && r * warp_threads < rows) f(values[r][c], column + r * step);
      }
    }
  }

  const Operand& a_;
  const Operand& b_;
  Index first_;
  T scale_;
  T diagonal_[groups];
  Values x_ = {};
  Values sums_ = {};  // They leave out each row's diagonal term.
};

template <class T, bool Solve, bool Narrow>
__global__ __launch_bounds__(triangle_threads, Solve || complex_number<T> ? 2 : 3) void apply_triangle(
    const __grid_constant__ TriangleBlock call) {
  using Own = Columns<T, Solve, Narrow>;
  constexpr int block_cols = triangle_warps * Own::count;
  auto& shared = *reinterpret_cast<typename Own::Shared*>(dynamic_shared());
  wait_for_prior_grid();
  if (resolved(call.gate).is(0)) return;
  for_each_item(call.batch, [&](Index item) {
    const TriangleBlock own = call.item(item);
    const Index start = Index{blockIdx.x} * block_cols;
#pragma unroll 1
    for (Index first = start; first < call.b.cols; first += Index{gridDim.x} * block_cols) {
      Own columns(own, first);
      if (first == start) shared.triangle.load(own.a);
      columns.apply(shared);
    }
    __syncthreads();
  });
}

template <class T, bool Solve, bool Narrow = false>
void launch_triangle(const TriangleBlock& call, const Target& target) {
  using Own = Columns<T, Solve, Narrow>;
  static_assert(sizeof(typename Own::Shared) <= platform::most_shared_bytes);
  // Past a few blocks for each multiprocessor, each takes more columns, to load the triangle less often.
  const Index blocks = std::min(ceil_div(call.b.cols, triangle_warps * Own::count),
                                ceil_div(Index{8} * target.chip.multiprocessors, call.batch));
  launch_dependent(apply_triangle<T, Solve, Narrow>,
                   {blocks, triangle_threads, sizeof(typename Own::Shared), call.batch}, target, call);
}

}  // namespace

void run(const TriangleBlock& call, const Target& target) {
  with_blas_type(call.b.type, [&]<class T>(T) {
    if (!call.solve) return launch_triangle<T, false>(call, target);
    const bool is_narrow = call.b.cols * call.batch <= Index{2} * triangle_warps * target.chip.multiprocessors;
    is_narrow ? launch_triangle<T, true, true>(call, target) : launch_triangle<T, true>(call, target);
  });
}

}  // namespace heddle::detail::gpu
