/// Queries about the other libraries in the process. A true answer stays true.
#pragma once

namespace heddle::detail {

/// Whether code other than heddle's could call CUDA: it names the driver or the runtime, or uses a foreign-function
/// interface.
bool has_other_cuda_client();
/// The same for AMD's runtimes.
bool has_other_hip_client();

/// Whether GCC's OpenMP has loaded its plug-in for NVIDIA's GPUs, which may work in a CUDA context of its own.
bool has_gcc_offload_plugin();

/// The number of the GPU whose context is current in this thread, or -1. It neither loads nor starts the driver.
int current_cuda_device();

}  // namespace heddle::detail
