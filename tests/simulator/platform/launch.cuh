/// It takes the place of src/cuda/platform/launch.cuh.
#pragma once

#include "builtins.hpp"

namespace heddle::detail::gpu {

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), const Grid& grid, const Target& target, const Arguments&... arguments) {
  test::simt::run(grid, target.chip, [&] { kernel(arguments...); });
}

}  // namespace heddle::detail::gpu
