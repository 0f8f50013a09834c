/// A Core is the mainloop arithmetic of a tiled kernel. It has:
///
/// - Element, rows, cols, depth (the values of k in a stage), resident_blocks, PanelA and PanelB;
/// - a constructor from whether B is conjugated;
/// - accumulate<AKMajor, BKMajor>(a, b, k_left, release), which adds a stage, and calls release() once it has read it;
/// - visit(f), which calls f(i, j, sum) for this thread's elements of the tile.
///
/// An emulation also has may_refuse(), a cheap test that is true in some thread if any element is refused; and
/// refusals(), which all threads call together, and which returns a bit for each refused element, in the order of
/// visit.
#pragma once

#include "cuda/gemm/tiled/panel.cuh"

namespace heddle::detail::gpu {

/// Split-k divides k at multiples of this, for every core.
inline constexpr int tiled_step = 32;

/// The optional members of a Core.
struct CoreDefaults {
  static constexpr int threads = warpgroup_threads;
  /// Its own bytes at the start of dynamic_shared.
  static constexpr int scratch_bytes = 0;

  /// Small stages must be more numerous to hide L2's latency. Deeper rings would leave too little L1.
  static constexpr int stages_of(int bytes) { return 5 - int{bytes > 10 * 1024} - int{bytes > 16 * 1024}; }

  /// Called before the first stage, with C's rows and columns from the tile's corner on.
  __device__ void start(int /*rows_left*/, int /*cols_left*/) const {}
  /// Called after the last stage.
  __device__ void finish() const {}
};

}  // namespace heddle::detail::gpu
