/// The AMD device's plug-in, which is opened only when a program names that device.
#pragma once

#include "core/gpu_backend.hpp"

namespace heddle::detail {

/// Opens it, and asks it for its GPUs. Call it once.
Discovery discover_amd();

/// The number of the AMD GPU that holds this device memory. It is -1 if none does, or if the plug-in is not open.
int amd_gpu_holding(const void* data);

}  // namespace heddle::detail
