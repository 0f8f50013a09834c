/// A tile's arithmetic on the FP64 tensor cores, whose every step is an IEEE fused multiply-add.
///
/// A complex line is read as its parts in turn: one of A as (re, im), and one of B as (re, -im) for the real part of
/// the result, and as (im, re) for the imaginary.
#pragma once

#include <bit>
#include <utility>

#include "cuda/gemm/tiled/core.cuh"
#include "kernels/number.hpp"

namespace heddle::detail::gpu {

/// A stage has `StageBytes` of each line.
template <class T, int Rows, int Cols, int StageBytes = 128>
class MmaCore : public CoreDefaults {
  static constexpr int parts = complex_number<T> ? 2 : 1;
  static constexpr int warps_down = Cols == 16 ? 4 : std::min(Rows / 16, 2);
  static constexpr int warp_rows = Rows / warps_down;
  static constexpr int warp_cols = Cols * warps_down / (warpgroup_threads / warp_threads);
  static constexpr int downs = warp_rows / 16;
  static constexpr int acrosses = warp_cols / 8;

 public:
  using Element = T;
  static constexpr int rows = Rows;
  static constexpr int cols = Cols;
  static constexpr int depth = StageBytes / sizeof(T);
  static constexpr int resident_blocks = 4 - int{Rows * Cols >= 2048} - int{Rows * Cols * parts >= 8192};
  using PanelA = TiledPanel<T, Rows, depth, false>;
  using PanelB = TiledPanel<T, Cols, depth, false>;

  __device__ explicit MmaCore(bool conjugates_b) : conjugates_b_(conjugates_b) {}

  template <bool AKMajor, bool BKMajor, class Release>
  __device__ __forceinline__ void accumulate(const T* a_panel, const T* b_panel, int /*k_left*/, Release release) {
    using A = Fragments<PanelA, AKMajor>;
    using B = Fragments<PanelB, BKMajor>;
    const int part = lane_index() % parts;
    const double* a = A::start(a_panel, first_row_) + part;
    const double* b[2] = {B::start(b_panel, first_col_) + part, B::start(b_panel, first_col_) + (1 - part)};
    const bool negates[2] = {part == 1 && !conjugates_b_, part == 0 && conjugates_b_};
#pragma unroll
    for (int four = 0; four < depth * parts / 4; four += 2) {
      double right[acrosses * parts][2];
#pragma unroll
      for (int e = 0; e < acrosses * parts * 2; ++e) {
        const int x = e / 2;
        const double value = b[x % parts][B::offset(x / parts, four + e % 2)];
        right[x][e % 2] = parts == 2 ? negated_if(value, negates[x % parts]) : value;
      }
#pragma unroll
      for (int d = 0; d < downs; ++d) {
        double left[4];
#pragma unroll
        for (int e = 0; e < 4; ++e) left[e] = a[A::offset(2 * d + e % 2, four + e / 2)];
#pragma unroll
        for (int x = 0; x < acrosses * parts; ++x) add_f64_product(sums_[d][x], left, right[x]);
      }
    }
    release();
  }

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

 protected:
  /// Adds another's sums, and clears them.
  __device__ __forceinline__ void take_sums_of(MmaCore& other) {
    constexpr int across = acrosses * parts;
#pragma unroll
    for (int e = 0; e < 4 * downs * across; ++e)
      sums_[e / 4 / across][e / 4 % across][e % 4] +=
          std::exchange(other.sums_[e / 4 / across][e / 4 % across][e % 4], 0.0);
  }

 private:
  // A warp reads eight lines by four real values at a time.
  template <class Panel, bool KMajor>
  struct Fragments {
    static constexpr int line = parts * (KMajor ? Panel::line_stride : 1);
    static constexpr int k = parts * (KMajor ? 1 : Panel::k_stride);

    static __device__ const double* start(const T* panel, int first_line) {
      return reinterpret_cast<const double*>(panel) + (first_line + lane_index() / 4) * line +
             lane_index() % 4 / parts * k;
    }
    static constexpr int offset(int eight, int four) { return 8 * eight * line + 4 / parts * four * k; }
  };

  // Flips the sign bit with an integer instruction, which leaves the FP64 units free for the products.
  static __device__ __forceinline__ double negated_if(double x, bool negates) {
    return std::bit_cast<double>(std::bit_cast<std::uint64_t>(x) ^ std::uint64_t{negates} << 63U);
  }

  int first_row_ = thread_index() / warp_threads % warps_down * warp_rows;
  int first_col_ = thread_index() / warp_threads / warps_down * warp_cols;
  bool conjugates_b_;
  double sums_[downs][acrosses * parts][4] = {};
};

/// On Hopper, the smallest tile would wait for its producer, whose cost is mostly for each stage.
template <class T, int Edge>
using SquareMmaCore = MmaCore<T, Edge, Edge, Edge == 32 ? 256 : 128>;

}  // namespace heddle::detail::gpu
