#pragma once

#include "gpu/family.hpp"

namespace heddle::detail::gpu {

extern const KernelFamily hopper_family;
extern const KernelFamily portable_family;
extern const KernelFamily vendor_family;

}  // namespace heddle::detail::gpu
