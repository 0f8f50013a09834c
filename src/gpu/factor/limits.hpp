/// Which panel kernel takes which matrix.
#pragma once

#include <algorithm>

#include "core/solver_steps.hpp"
#include "gpu/target.hpp"

namespace heddle::detail::gpu {

/// The general LU and QR kernels take any matrix up to this size, and taller ones up to this width.
inline constexpr int largest_whole_edge = 64;
inline constexpr int widest_tall_panel = 32;

/// A panel's exchanges take little more than a launch over this many columns.
inline constexpr Index widest_exchanged_block = 2048;

/// The quicker ones keep a whole panel in registers, with a row for each thread and a block for each multiprocessor.
inline constexpr int most_resident_threads = 256;
inline constexpr int most_resident_blocks = 160;

/// As many columns as 128 registers hold, or for QR two in each lane.
constexpr int resident_width(Factor::Method method, Index element_bytes) {
  return static_cast<int>(std::min<Index>(512 / element_bytes, method == Factor::qr ? 64 : 128));
}

inline Index most_resident_rows(const Chip& chip) {
  return Index{most_resident_threads} * std::min(chip.multiprocessors, most_resident_blocks);
}

/// Items take the grid in turn, so a batch that could fill as many blocks goes to the general kernels.
inline bool is_resident(const Factor& call, const Chip& chip) {
  const Index rows = call.a.rows;
  return platform::has_cooperative_launch && rows > Factor::common_width && rows <= most_resident_rows(chip) &&
         call.batch <= ceil_div(rows, most_resident_threads) &&
         call.a.cols <= resident_width(call.method, size_of(call.a.type));
}

/// Cholesky's kernel takes any trapezoid. It is given those whose time is in the chain of diagonal tiles, and not in
/// the sums beside it, which products do faster.
inline bool suits_cholesky_kernel(const Factor& call, const Chip& chip) {
  const Type type = call.a.type;
  const PeakRates& peak = chip.model->peak;
  const Index rate = Index{real_type(type) == Type::f64 ? peak.f64 : peak.f32} * chip.multiprocessors;
  const Index area = call.a.rows * call.a.cols * call.batch * (is_complex(type) ? 4 : 1);
  return call.a.cols <= largest_whole_edge || area <= 512 * rate;
}

inline bool fits_one_kernel(const Factor& call, const Chip& chip) {
  if (call.method == Factor::cholesky) return suits_cholesky_kernel(call, chip);
  // A lone matrix is quicker as resident halves.
  const bool suits_whole = call.a.rows <= largest_whole_edge && (call.batch > 1 || !platform::has_cooperative_launch);
  return is_resident(call, chip) || suits_whole || call.a.cols <= widest_tall_panel;
}

}  // namespace heddle::detail::gpu
