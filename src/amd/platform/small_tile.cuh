#pragma once

#include "kernels/small_product.hpp"

namespace heddle::detail::gpu {

template <class T, int Edge>
using GpuSmallTile = SmallTile<T, Edge>;

}  // namespace heddle::detail::gpu
