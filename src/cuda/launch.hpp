#pragma once

#include "gpu/launch.hpp"

namespace heddle::detail::gpu {

void launch_by_address(const void* kernel, const Grid& grid, const Target& target, void** arguments);

}  // namespace heddle::detail::gpu
