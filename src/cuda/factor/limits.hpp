#pragma once

#include "core/solver_steps.hpp"

namespace heddle::detail::cuda {

/// The panel kernels take any matrix up to this size, and taller ones up to this width.
inline constexpr int largest_whole_edge = 64;
inline constexpr int widest_tall_panel = 32;

constexpr bool fits_one_kernel(const Factor& call) {
  return call.a.rows <= largest_whole_edge || call.a.cols <= widest_tall_panel;
}

}  // namespace heddle::detail::cuda
