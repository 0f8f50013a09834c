/// tests/simulator has its own version of this file.
#pragma once

#include "cuda/launch.hpp"

namespace heddle::detail::gpu {

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), const Grid& grid, const Target& target, const Arguments&... arguments) {
  // Unlike CUDA's own template, this does not copy the arguments, which may be large.
  [&](const Parameters&... exact) {
    void* addresses[] = {static_cast<void*>(const_cast<Parameters*>(&exact))...};
    launch_by_address(reinterpret_cast<const void*>(kernel), grid, target, addresses);
  }(arguments...);
}

}  // namespace heddle::detail::gpu
