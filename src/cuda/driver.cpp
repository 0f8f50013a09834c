#include "cuda/driver.hpp"

#include "core/fail.hpp"

namespace heddle::detail::gpu {
namespace {

template <class Function>
void find(Function& function, const char* name) {
  constexpr unsigned api_version = 12000;
  void* address = nullptr;
  check(cudaGetDriverEntryPointByVersion(name, &address, api_version, cudaEnableDefault), "opening the driver");
  if (address == nullptr) fail(Status::no_device, "the NVIDIA driver lacks ", name, "; update it");
  function = reinterpret_cast<Function>(address);
}

}  // namespace

const Driver& driver() {
  static const Driver functions = [] {
    Driver d{};
    find(d.device_get, "cuDeviceGet");
    find(d.retain_primary_context, "cuDevicePrimaryCtxRetain");
    find(d.primary_context_state, "cuDevicePrimaryCtxGetState");
    find(d.create_context, "cuCtxCreate");
    find(d.destroy_context, "cuCtxDestroy");
    find(d.context_id, "cuCtxGetId");
    find(d.get_context, "cuCtxGetCurrent");
    find(d.set_context, "cuCtxSetCurrent");
    find(d.context_device, "cuCtxGetDevice");
    find(d.stream_context, "cuStreamGetCtx");
    find(d.stream_is_capturing, "cuStreamIsCapturing");
    find(d.await_stream, "cuStreamSynchronize");
    find(d.exchange_capture_mode, "cuThreadExchangeStreamCaptureMode");
    find(d.trim_pool, "cuMemPoolTrimTo");
    find(d.pool_attribute, "cuMemPoolGetAttribute");
    find(d.pointer_attributes, "cuPointerGetAttributes");
    find(d.launch_kernel, "cuLaunchKernelEx");
    find(d.encode_tensor_map, "cuTensorMapEncodeTiled");
    return d;
  }();
  return functions;
}

// The driver's functions need no context, and so open none after a reset.
bool trim_to_nothing(cudaMemPool_t pool) {
  // In CUDA's default mode, freeing memory here would break a graph capture in any other thread.
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
  driver().exchange_capture_mode(&mode);
  std::uint64_t reserved = 0;
  return driver().trim_pool(pool, 0) != CUDA_SUCCESS ||
         driver().pool_attribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &reserved) != CUDA_SUCCESS ||
         reserved == 0;
}

}  // namespace heddle::detail::gpu
