#pragma once

#include <hip/hip_runtime.h>

#include "gpu/launch.hpp"

namespace heddle::detail::gpu {

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), const Grid& grid, const Target& target, const Arguments&... arguments) {
  static_assert((round_up(sizeof(Parameters), 8) + ...) <= platform::most_argument_bytes);
  const auto* address = reinterpret_cast<const void*>(kernel);
  if (const int most = std::max(grid.shared_bytes, grid.most_shared_bytes); grid.shared_bytes > 32 << 10)
    check(hipFuncSetAttribute(address, hipFuncAttributeMaxDynamicSharedMemorySize, most), "loading a kernel");
  // AMD's function takes an address. Kernels on the CPU need their type.
  const auto start = [&](auto... rest) {
    if constexpr (requires { hipLaunchKernel(address, rest...); }) {
      return hipLaunchKernel(address, rest...);
    } else {
      return hipLaunchKernel(kernel, rest...);
    }
  };
  [&](const Parameters&... exact) {
    void* addresses[] = {static_cast<void*>(const_cast<Parameters*>(&exact))...};
    check(start(dim3(grid.across(), grid.down()), dim3(grid.threads), addresses, grid.shared_bytes, target.stream),
          "launching a kernel");
  }(arguments...);
}

}  // namespace heddle::detail::gpu
