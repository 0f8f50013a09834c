/// The few driver functions that the CUDA runtime lacks.
#pragma once

#include <cuda.h>
#include <cudaTypedefs.h>

#include "gpu/runtime.hpp"

namespace heddle::detail::gpu {

/// The driver and the runtime number their errors alike.
inline void check(CUresult error, const char* doing) { check(static_cast<cudaError_t>(error), doing); }

/// Found through the runtime, so that heddle has no link to libcuda and loads where there is none.
struct Driver {
  decltype(&cuDeviceGet) device_get;
  decltype(&cuDevicePrimaryCtxRetain) retain_primary_context;
  decltype(&cuDevicePrimaryCtxGetState) primary_context_state;
  PFN_cuCtxCreate_v11040 create_context;
  decltype(&cuCtxDestroy) destroy_context;
  decltype(&cuCtxGetId) context_id;
  decltype(&cuCtxGetCurrent) get_context;
  decltype(&cuCtxSetCurrent) set_context;
  decltype(&cuCtxGetDevice) context_device;
  decltype(&cuStreamGetCtx) stream_context;
  decltype(&cuStreamIsCapturing) stream_is_capturing;
  decltype(&cuStreamSynchronize) await_stream;
  decltype(&cuThreadExchangeStreamCaptureMode) exchange_capture_mode;
  decltype(&cuMemPoolTrimTo) trim_pool;
  decltype(&cuMemPoolGetAttribute) pool_attribute;
  decltype(&cuPointerGetAttributes) pointer_attributes;
  decltype(&cuLaunchKernelEx) launch_kernel;
  decltype(&cuTensorMapEncodeTiled) encode_tensor_map;
};

const Driver& driver();

}  // namespace heddle::detail::gpu
