#include "cuda/caller.hpp"

#include <nvtx3/nvToolsExt.h>

#include "cuda/backend.hpp"
#include "cuda/driver.hpp"

namespace heddle::detail::cuda {

using namespace gpu;

namespace {

nvtxDomainHandle_t domain() {
  static auto* const made = nvtxDomainCreateA("heddle");
  return made;
}

}  // namespace

bool has_foreign_context(GpuBackend& gpu) {
  CUcontext current = nullptr;
  check(driver().get_context(&current), "asking for the current context");
  Context& own = dynamic_cast<CudaBackend&>(gpu).context();
  const Context::Scope opened(own);
  return current != nullptr && current != own.handle();
}

void wait_for_context() { check(cudaDeviceSynchronize(), "waiting for the program's context"); }

Capture capture_of(NativeStream stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusInvalidated;
  if (cudaStreamIsCapturing(stream, &status) != cudaSuccess) {
    cudaGetLastError();
    return Capture::broken;
  }
  if (status == cudaStreamCaptureStatusNone) return Capture::none;
  return status == cudaStreamCaptureStatusActive ? Capture::active : Capture::broken;
}

void begin_range(const char* name) {
  nvtxEventAttributes_t range{};
  range.version = NVTX_VERSION;
  range.size = sizeof(range);
  range.messageType = NVTX_MESSAGE_TYPE_ASCII;
  range.message.ascii = name;
  nvtxDomainRangePushEx(domain(), &range);
}

void end_range() { nvtxDomainRangePop(domain()); }

}  // namespace heddle::detail::cuda
