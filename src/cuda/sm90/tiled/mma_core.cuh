/// A tile's arithmetic by warp-wide matrix instructions of 16 by 8 by 8.
///
/// An Arithmetic has a Piece, which prepare(x) makes of a real number, and add(sums, left, right, left', right'), which
/// adds two such products. For real operands those are two runs of k, and for complex ones the two parts of one.
#pragma once

#include <bit>

#include "cuda/sm90/tiled/panel.cuh"
#include "kernels/number.hpp"

namespace heddle::detail::cuda::sm90 {

/// By integer instructions, which leave the floating-point units to the products.
template <class Real>
__device__ __forceinline__ Real with_sign_flipped(Real x, bool flips) {
  using Bits = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
  return std::bit_cast<Real>(std::bit_cast<Bits>(x) ^ Bits{flips} << (8 * sizeof(Real) - 1));
}

template <class T, class Arithmetic, int Rows, int Cols>
class MmaCore {
  using Real = decltype(sum_of_parts(T{}));
  using Piece = typename Arithmetic::Piece;
  static constexpr int parts = complex_number<T> ? 2 : 1;
  static constexpr int warps_down = Cols == 16 ? 4 : Rows == 16 ? 1 : 2;
  static constexpr int warp_rows = Rows / warps_down;
  static constexpr int warp_cols = Cols * warps_down / (tiled_threads / warp_threads);
  static constexpr int downs = warp_rows / 16;
  static constexpr int acrosses = warp_cols / 8;

 public:
  using Element = T;
  static constexpr int rows = Rows;
  static constexpr int cols = Cols;
  static constexpr int depth = 128 / sizeof(T);
  static constexpr int most_registers = Rows * Cols * parts >= 8192 ? 255 : Rows * Cols * parts >= 4096 ? 168 : 128;
  using PanelA = TiledPanel<T, Rows, depth, false>;
  using PanelB = TiledPanel<T, Cols, depth, false>;

  __device__ MmaCore(const Lines<T>& a, const Lines<T>& b, bool conjugates_b)
      : a_(Strides::template of<PanelA>(a)), b_(Strides::template of<PanelB>(b)), conjugates_b_(conjugates_b) {}

  __device__ __forceinline__ void accumulate(const T* a, const T* b) {
    a += (first_row_ + lane_index() / 4) * a_.line + lane_index() % 4 * a_.k;
    b += (first_col_ + lane_index() / 4) * b_.line + lane_index() % 4 * b_.k;
#pragma unroll
    for (int l = 0; l < depth; l += 16 / parts) {
      Piece right[acrosses][2][2];
#pragma unroll
      for (int x = 0; x < acrosses; ++x) load(right[x], b + 8 * x * b_.line + l * b_.k, b_, conjugates_b_);
#pragma unroll
      for (int d = 0; d < downs; ++d) {
        Piece left[2][4];
        load(left, a + 16 * d * a_.line + l * a_.k, a_, false);
#pragma unroll
        for (int x = 0; x < acrosses; ++x) add(sums_[d][x], left, right[x]);
      }
    }
  }

  /// Calls f(i, j, sum) for this thread's elements of the tile.
  template <class F>
  __device__ __forceinline__ void visit(F f) const {
#pragma unroll
    for (int e = 0; e < 4 * downs * acrosses; ++e) {
      const int d = e / 4 / acrosses;
      const int x = e / 4 % acrosses;
      const int i = first_row_ + lane_index() / 4 + (16 * d + e / 2 % 2 * 8);
      const int j = first_col_ + lane_index() % 4 * 2 + (8 * x + e % 2);
      if constexpr (complex_number<T>) {
        f(i, j, T{sums_[d][x][0][e % 4], sums_[d][x][1][e % 4]});
      } else {
        f(i, j, sums_[d][x][0][e % 4]);
      }
    }
  }

  [[nodiscard]] __device__ const Arithmetic& arithmetic() const { return arithmetic_; }

 private:
  struct Strides {
    int line;
    int k;

    template <class Panel>
    static __device__ Strides of(const Lines<T>& x) {
      return x.k_major ? Strides{Panel::line_stride, 1} : Strides{1, Panel::k_stride};
    }
  };

  // A fragment has `Count` / 2 lines that are 8 apart, at each of two values of k that are 4 apart.
  template <int Count>
  __device__ __forceinline__ void load(Piece (&to)[2][Count], const T* from, Strides strides, bool conjugates) {
    struct alignas(sizeof(T)) Aligned {
      T value;
    };
#pragma unroll
    for (int e = 0; e < Count; ++e) {
      const T* at = from + e % (Count / 2) * 8 * strides.line + e / (Count / 2) * 4 * strides.k;
      if constexpr (complex_number<T>) {
        const Aligned x = *reinterpret_cast<const Aligned*>(at);
        to[0][e] = arithmetic_.prepare(x.value.re);
        to[1][e] = arithmetic_.prepare(with_sign_flipped(x.value.im, conjugates));
      } else {
        to[0][e] = arithmetic_.prepare(at[0]);
        to[1][e] = arithmetic_.prepare(at[8 * strides.k]);
      }
    }
  }

  static __device__ __forceinline__ void add(Real (&sums)[parts][4], const Piece (&left)[2][4],
                                             const Piece (&right)[2][2]) {
    if constexpr (complex_number<T>) {
      const Piece negated[2] = {Arithmetic::negated(right[1][0]), Arithmetic::negated(right[1][1])};
      Arithmetic::add(sums[0], left[0], right[0], left[1], negated);
      Arithmetic::add(sums[1], left[0], right[1], left[1], right[0]);
    } else {
      Arithmetic::add(sums[0], left[0], right[0], left[1], right[1]);
    }
  }

  int first_row_ = thread_index() / warp_threads % warps_down * warp_rows;
  int first_col_ = thread_index() / warp_threads / warps_down * warp_cols;
  Strides a_;
  Strides b_;
  bool conjugates_b_;
  Arithmetic arithmetic_;
  Real sums_[downs][acrosses][parts][4] = {};
};

}  // namespace heddle::detail::cuda::sm90
