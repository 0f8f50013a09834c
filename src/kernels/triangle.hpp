/// Multiplies or solves by a small triangle, one column of B at a time.
#pragma once

#include "kernels/element.hpp"

namespace heddle::detail {

/// A TriangleBlock's A as a lower triangle. An upper one is held with its rows and columns reversed.
template <class T>
struct LowerTriangle {
  static constexpr int edge = TriangleBlock::common_edge;
  T columns[edge][edge];

  static HEDDLE_HD Index place(const Operand& a, int i) { return a.band.above == 0 ? i : a.rows - 1 - i; }

  /// Loads elements first, first + step and so on.
  HEDDLE_HD void load(const Operand& a, int first, int step) {
    for (int e = first; e < edge * edge; e += step) {
      const int i = e % edge;
      const int j = e / edge;
      columns[j][i] = j <= i && i < a.rows ? element<T>(a, place(a, i), place(a, j)) : T{};
    }
  }

  template <bool Solve>
  HEDDLE_HD void apply(const Operand& a, const Operand& b, Index column) const {
    const auto n = static_cast<int>(a.rows);
    T x[edge];
    HEDDLE_UNROLL
    for (int i = 0; i < edge; ++i) x[i] = i < n ? b.at<T>(place(a, i), column) : T{};
    HEDDLE_UNROLL
    for (int step = 0; step < edge; ++step) {
      const int j = Solve ? step : edge - 1 - step;
      if (j >= n) continue;
      if (Solve && !a.unit_diagonal) x[j] = divide(x[j], columns[j][j]);
      HEDDLE_UNROLL
      for (int i = j + 1; i < edge; ++i) x[i] = multiply_add(columns[j][i], Solve ? -x[j] : x[j], x[i]);
      if (!Solve && !a.unit_diagonal) x[j] = multiply(columns[j][j], x[j]);
    }
    HEDDLE_UNROLL
    for (int i = 0; i < edge; ++i) {
      if (i < n) b.at<T>(place(a, i), column) = x[i];
    }
  }
};

}  // namespace heddle::detail
