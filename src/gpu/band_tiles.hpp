#pragma once

#include <algorithm>

#include "core/operand.hpp"

namespace heddle::detail::gpu {

/// Cuts a matrix into tiles, and numbers those near its band: each column of tiles has the same number of slots.
template <int Height, int Width>
struct BandTiles {
  Band band;
  Index down;
  Index across;
  Index slots;

  constexpr explicit BandTiles(const Operand& a)
      : band(a.band),
        down(ceil_div(a.rows, Height)),
        across(ceil_div(a.cols, Width)),
        slots(std::min(down, (Width - 1 + band.below + band.above) / Height + 2)) {}

  [[nodiscard]] constexpr Index count() const { return across * slots; }

  /// The tiles of one column, and of one row, that meet the band.
  [[nodiscard]] constexpr Index first_row(Index col) const {
    return std::max<Index>(0, col * Width - band.above) / Height;
  }
  [[nodiscard]] constexpr Index end_row(Index col) const {
    return std::min(down, (col * Width + Width - 1 + band.below) / Height + 1);
  }
  [[nodiscard]] constexpr Index first_col(Index row) const {
    return std::max<Index>(0, row * Height - band.below) / Width;
  }
  [[nodiscard]] constexpr Index end_col(Index row) const {
    return std::min(across, (row * Height + Height - 1 + band.above) / Width + 1);
  }

  [[nodiscard]] constexpr Index number(Index row, Index col) const { return col * slots + row - first_row(col); }

  /// Calls f(i0, j0) unless the slot is spare.
  template <class F>
  HEDDLE_HD void visit(unsigned tile, F f) const {
    const Index col = tile / static_cast<unsigned>(slots);
    const Index row = first_row(col) + (tile - col * slots);
    if (row < end_row(col)) f(row * Height, col * Width);
  }

  /// Whether the tile at (i0, j0) lies inside the matrix and the band, and clear of the band's edge.
  static constexpr bool is_interior(const Operand& a, Index i0, Index j0) {
    return i0 + Height <= a.rows && j0 + Width <= a.cols && a.band.covers(i0, j0, Height + 1, Width + 1);
  }
};

/// An offset from a tile's corner, clamped to 32 bits with room to spare.
constexpr int near_offset(Index offset) {
  return static_cast<int>(std::max<Index>(-4096, std::min<Index>(offset, 4096)));
}

/// Walks along one row in any storage, `step` columns at a time. In packed storage, each column is one longer or
/// shorter than the last.
template <class T>
class RowWalker {
 public:
  HEDDLE_HD RowWalker(const Operand& a, Index i, Index j, int step)
      : element_(a.address<T>(i, j)),
        growth_(a.is_transposed ? 0 : a.packing * step * step),
        distance_(step * a.col_stride + (a.is_transposed ? 0 : a.packing * (step * j + step * (step + 1) / 2))) {}

  HEDDLE_HD T* next() {
    T* current = element_;
    element_ += distance_;
    distance_ += growth_;
    return current;
  }

 private:
  T* element_;
  int growth_;
  Index distance_;
};

}  // namespace heddle::detail::gpu
