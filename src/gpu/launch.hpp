#pragma once

#include <algorithm>
#include <cstdint>
#include <heddle/types.hpp>

#include "gpu/target.hpp"

namespace heddle::detail::gpu {

struct Grid {
  Index blocks = 1;  ///< It is clamped to the platform's limit, so a kernel that may exceed that strides by gridDim.x.
  int threads = 1;
  int shared_bytes = 0;         ///< The same for every launch of one kernel, unless `most_shared_bytes` is set.
  Index batch = 1;              ///< For a kernel that calls for_each_item.
  int cluster = 0;              ///< If set, the blocks in each of Hopper's clusters.
  bool is_dependent = false;    ///< See launch_dependent.
  bool is_cooperative = false;  ///< All blocks are resident at once, so they may wait for each other.
  int most_shared_bytes = 0;    ///< In any launch of the kernel.

  [[nodiscard]] unsigned across() const {
    return static_cast<unsigned>(std::min(blocks, platform::most_blocks(threads)));
  }
  [[nodiscard]] unsigned down() const { return static_cast<unsigned>(std::min<Index>(batch, UINT16_MAX)); }
};

}  // namespace heddle::detail::gpu
