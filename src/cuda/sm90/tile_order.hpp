#pragma once

#include <algorithm>

#include "core/portable.hpp"

namespace heddle::detail::cuda::sm90 {

/// Visits a grid of tiles in bands of a few rows, each band in the opposite direction to the last. The tiles in flight
/// then form a near-square, whose operands stay in L2.
struct TileOrder {
  int down = 0;
  int across = 0;
  int band = 1;  ///< Rows of tiles in one band.

  struct Tile {
    int row;
    int col;
  };

  [[nodiscard]] constexpr int count() const { return down * across; }

  [[nodiscard]] constexpr Tile operator[](int index) const {
    const int number = index / (band * across);
    const int within = index % (band * across);
    const int height = std::min(band, down - number * band);
    const int col = within / height;
    return {number * band + within % height, number % 2 == 0 ? col : across - 1 - col};
  }
};

}  // namespace heddle::detail::cuda::sm90
