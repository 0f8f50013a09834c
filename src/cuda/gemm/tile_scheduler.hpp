/// Divides a product into work tiles, and numbers them.
#pragma once

#include <algorithm>

#include "core/portable.hpp"
#include "gpu/kernels.hpp"
#include "gpu/plan.hpp"

namespace heddle::detail::gpu {

/// Visits a grid of tiles in bands of a few rows, each band in the opposite direction to the last. The tiles in flight
/// then form a near-square, whose operands stay in L2.
struct TileOrder {
  int down = 0;
  int across = 0;
  int band = 1;  ///< Rows of tiles in one band.

  struct Position {
    int row;
    int col;
  };

  [[nodiscard]] constexpr int count() const { return down * across; }

  [[nodiscard]] constexpr Position operator[](int index) const {
    const int number = index / (band * across);
    const int within = index % (band * across);
    const int height = std::min(band, down - number * band);
    const int col = within / height;
    return {number * band + within % height, number % 2 == 0 ? col : across - 1 - col};
  }
};

/// The most blocks that every Hopper GPU allows in a cluster.
inline constexpr int max_cluster_split_k = 8;

/// The range of k that is nonzero in each line of a block-triangular operand.
class TriangularRange {
 public:
  /// `lines` has a row for each line.
  constexpr explicit TriangularRange(const Operand& lines)
      : side_(lines.is_triangular() ? side_of(lines.band) : 0),
        offset_(side_ != 0 ? static_cast<int>(lines.diagonal()) : 0),
        k_(static_cast<int>(lines.cols)),
        edge_(triangle_edge(lines.type, false)) {}

  [[nodiscard]] constexpr int first(int line) const { return side_ > 0 ? std::min(corner(line) + edge_, k_) : 0; }
  [[nodiscard]] constexpr int end(int line) const { return side_ < 0 ? std::min(corner(line), k_) : k_; }

 private:
  static constexpr int side_of(const Band& band) { return band.above < band.below ? -1 : 1; }
  [[nodiscard]] constexpr int corner(int line) const { return (line - offset_) & -edge_; }

  int side_;
  int offset_;
  int k_;
  int edge_;
};

/// The work of one block at one time: a slice of k, for one tile of one item.
struct WorkTile {
  int i0;
  int j0;
  int item;    ///< Of A and B.
  int output;  ///< The item of C. Each slice has its own.
  int first_step;
  int steps;
};

/// Clips a work tile that has all of k, in steps of `depth`, to the nonzero range. That may leave no steps.
constexpr void clip_to_triangle(WorkTile& work, const Matmul& call, int depth) {
  if (!call.is_block_triangular()) return;
  const TriangularRange rows(call.a);
  const TriangularRange cols(call.b.transposed());
  const int first = std::max(rows.first(work.i0), cols.first(work.j0));
  work.first_step = first / depth;
  work.steps = (std::min(rows.end(work.i0), cols.end(work.j0)) - first + depth - 1) / depth;
}

class TileScheduler {
 public:
  /// `steps` make up the whole of k, and are at least as many as the slices.
  constexpr TileScheduler(const Matmul& call, Tile tile, Index steps, int split_k = 1)
      : tile_(tile),
        order_{static_cast<int>(ceil_div(call.m(), tile.rows)), static_cast<int>(ceil_div(call.n(), tile.cols)), 1},
        split_k_(split_k),
        outputs_(static_cast<int>(call.batch) * split_k),
        short_slice_(static_cast<int>(steps / split_k)),
        long_slices_(static_cast<int>(steps % split_k)) {
    // About the side of the square of C that an H100 has in flight.
    constexpr int band_rows = 2048;
    order_.band = std::min(order_.down, band_rows / tile.rows);
  }

  [[nodiscard]] constexpr Tile tile() const { return tile_; }
  [[nodiscard]] constexpr int outputs() const { return outputs_; }
  [[nodiscard]] constexpr int count() const { return order_.count() * outputs_; }

  [[nodiscard]] constexpr WorkTile operator[](int index) const {
    const int output = index / order_.count();
    const auto [row, col] = order_[index % order_.count()];
    const int slice = output % split_k_;
    return {row * tile_.rows,
            col * tile_.cols,
            output / split_k_,
            output,
            slice * short_slice_ + std::min(slice, long_slices_),
            short_slice_ + (slice < long_slices_ ? 1 : 0)};
  }

  /// The numbering for a block-triangular product with a block for each tile. The longest sums come first, so that the
  /// short ones fill in at the end. The other operand is taken in bands that fit L2.
  [[nodiscard]] constexpr WorkTile longest_first(int index, const Matmul& call) const {
    constexpr int band = 64;
    const bool by_rows = call.a.is_triangular();
    const int lines = by_rows ? order_.down : order_.across;
    const int first_other = index / (band * lines) * band;
    const int width = std::min(+band, order_.count() / lines - first_other);
    const int rank = (index - first_other * lines) / width;
    const int other = first_other + (index - first_other * lines) % width;
    const bool grows = (by_rows ? call.a.band.above < call.a.band.below : call.b.band.below < call.b.band.above);
    const int line = grows ? lines - 1 - rank : rank;
    return {(by_rows ? line : other) * tile_.rows, (by_rows ? other : line) * tile_.cols, 0, 0, 0, short_slice_};
  }

  /// The numbering for split-k within a cluster: the slices of a tile are consecutive, and share one output.
  [[nodiscard]] constexpr WorkTile in_cluster_order(int index) const {
    const int tile = index / split_k_;
    WorkTile work =
        (*this)[(tile / order_.count() * split_k_ + index % split_k_) * order_.count() + tile % order_.count()];
    work.output = work.item;
    return work;
  }

 private:
  Tile tile_;
  TileOrder order_;
  int split_k_;
  int outputs_;
  int short_slice_;
  int long_slices_;
};

}  // namespace heddle::detail::gpu
