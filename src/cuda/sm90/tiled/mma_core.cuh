/// A tile's arithmetic by warp-wide matrix instructions of 16 by 8 by 8.
///
/// An Arithmetic has a Piece, which prepare(x) makes of a real number, and add(sums, left, right), which adds the
/// products of `runs` such fragments. A complex line is read as its parts in turn: one of A as (re, im), and one of B
/// as (re, -im) for the real part of the result, and as (im, re) for the imaginary.
#pragma once

#include <bit>

#include "cuda/sm90/tiled/panel.cuh"
#include "kernels/number.hpp"

namespace heddle::detail::cuda::sm90 {

template <class T, class Arithmetic, int Rows, int Cols>
class MmaCore {
  using Real = decltype(sum_of_parts(T{}));
  using Piece = typename Arithmetic::Piece;
  static constexpr int runs = Arithmetic::runs;
  static constexpr int parts = complex_number<T> ? 2 : 1;
  static constexpr int warps_down = Cols == 16 ? 4 : std::min(Rows / 16, 2);
  static constexpr int warp_rows = Rows / warps_down;
  static constexpr int warp_cols = Cols * warps_down / (group_threads / warp_threads);
  static constexpr int downs = warp_rows / 16;
  static constexpr int acrosses = warp_cols / 8;

 public:
  using Element = T;
  static constexpr int rows = Rows;
  static constexpr int cols = Cols;
  static constexpr int depth = 128 / sizeof(T);
  static constexpr int resident_blocks = 4 - int{Rows * Cols >= 2048} - int{Rows * Cols * parts >= 8192};
  using PanelA = TiledPanel<T, Rows, depth, false>;
  using PanelB = TiledPanel<T, Cols, depth, false>;

  __device__ explicit MmaCore(bool conjugates_b) : conjugates_b_(conjugates_b) {}

  template <bool AKMajor, bool BKMajor>
  __device__ __forceinline__ void accumulate(const T* a_panel, const T* b_panel, int /*k_left*/) {
    using A = Fragments<PanelA, AKMajor>;
    using B = Fragments<PanelB, BKMajor>;
    const int part = lane_index() % parts;
    const Real* a = A::start(a_panel, first_row_) + part;
    const Real* b[2] = {B::start(b_panel, first_col_) + part, B::start(b_panel, first_col_) + (1 - part)};
    const bool flips[2] = {part == 1 && !conjugates_b_, part == 0 && conjugates_b_};
#pragma unroll
    for (int four = 0; four < depth * parts / 4; four += 2 * runs) {
      Piece right[acrosses * parts][runs][2];
#pragma unroll
      for (int e = 0; e < acrosses * parts * runs * 2; ++e) {
        const int x = e / (2 * runs);
        const Real value = b[x % parts][B::offset(x / parts, four + e % (2 * runs))];
        right[x][e / 2 % runs][e % 2] = arithmetic_.prepare(parts == 2 ? flipped(value, flips[x % parts]) : value);
      }
#pragma unroll
      for (int d = 0; d < downs; ++d) {
        Piece left[runs][4];
#pragma unroll
        for (int e = 0; e < 4 * runs; ++e)
          left[e / 4][e % 4] = arithmetic_.prepare(a[A::offset(2 * d + e % 2, four + e / 2)]);
#pragma unroll
        for (int x = 0; x < acrosses * parts; ++x) Arithmetic::add(sums_[d][x], left, right[x]);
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
        f(i, j, T{sums_[d][2 * x][e % 4], sums_[d][2 * x + 1][e % 4]});
      } else {
        f(i, j, sums_[d][x][e % 4]);
      }
    }
  }

  [[nodiscard]] __device__ const Arithmetic& arithmetic() const { return arithmetic_; }

 private:
  // A warp reads eight lines by four real values at a time.
  template <class Panel, bool KMajor>
  struct Fragments {
    static constexpr int line = parts * (KMajor ? Panel::line_stride : 1);
    static constexpr int k = parts * (KMajor ? 1 : Panel::k_stride);

    static __device__ const Real* start(const T* panel, int first_line) {
      return reinterpret_cast<const Real*>(panel) + (first_line + lane_index() / 4) * line +
             lane_index() % 4 / parts * k;
    }
    static constexpr int offset(int eight, int four) { return 8 * eight * line + 4 / parts * four * k; }
  };

  // By an integer instruction, which leaves the floating-point units to the products.
  static __device__ __forceinline__ Real flipped(Real x, bool flips) {
    using Bits = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
    return std::bit_cast<Real>(std::bit_cast<Bits>(x) ^ Bits{flips} << (8 * sizeof(Real) - 1));
  }

  int first_row_ = thread_index() / warp_threads % warps_down * warp_rows;
  int first_col_ = thread_index() / warp_threads / warps_down * warp_cols;
  bool conjugates_b_;
  Arithmetic arithmetic_;
  Real sums_[downs][acrosses * parts][4] = {};
};

}  // namespace heddle::detail::cuda::sm90
