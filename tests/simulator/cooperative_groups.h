/* It takes the place of CUDA's header. */
#pragma once

#include "simt.hpp"

namespace cooperative_groups {

struct grid_group {
  void sync() const { heddle::test::simt::sync_grid(); }
};
inline grid_group this_grid() { return {}; }

}  // namespace cooperative_groups
