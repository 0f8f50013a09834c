/// All that the rest of heddle sees of CUDA. A build without CUDA implements it in absent.cpp.
#pragma once

#include "core/gpu_backend.hpp"

namespace heddle::detail::cuda {

/// Asks the driver. Call it once.
Discovery discover();

/// The number of the GPU that holds this device memory, or -1. It opens no context.
int gpu_holding(const void* data);

}  // namespace heddle::detail::cuda
