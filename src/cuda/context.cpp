#include "platform/context.hpp"

#include <cstdint>

#include "core/fail.hpp"
#include "cuda/pinning.hpp"

namespace heddle::detail::gpu {

void Context::open() {
  const std::lock_guard lock(opening_);
  if (is_open_ && is_in_epoch(epoch_)) return;
  CUcontext handle = nullptr;
  unsigned long long id = 0;  // NOLINT(google-runtime-int): it is CUDA's type.
  check(driver().device_get(&device_, index_), "opening the GPU");
  check(driver().retain_primary_context(&handle, device_), "opening the GPU");
  check(driver().context_id(handle, &id), "opening the GPU");
  handle_ = handle;

  CUcontext previous = nullptr;
  check(driver().get_context(&previous), "opening the GPU");
  check(driver().set_context(handle_), "opening the GPU");
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  cudaThreadExchangeStreamCaptureMode(&mode);
  // A pool belongs to no context, and so outlasts a reset.
  const cudaError_t error = is_open_ ? cudaSuccess : create_pool(&pool_, index_, memory_bytes_);
  if (is_open_) pin_again();
  cudaThreadExchangeStreamCaptureMode(&mode);
  driver().set_context(previous);
  check(error, "creating the workspace pool");
  epoch_ = id;
  is_open_ = true;
}

// A reset keeps the context's handle, but gives it a new ID.
bool Context::is_in_epoch(std::uint64_t epoch) const {
  unsigned flags = 0;
  int is_active = 0;
  unsigned long long id = 0;  // NOLINT(google-runtime-int): it is CUDA's type.
  return !is_forked() && driver().primary_context_state(device_, &flags, &is_active) == CUDA_SUCCESS &&
         is_active != 0 && driver().context_id(handle_, &id) == CUDA_SUCCESS && id == epoch;
}

void Context::require_epoch(std::uint64_t epoch) const {
  if (epoch == epoch_) return;
  fail(Status::invalid_value, "the program has reset cuda:", index_,
       ", which destroyed this stream or event; make another");
}

// Errors in the other context are ignored, and left for its owner to find.
void Context::wait_for_null_stream(CUcontext other) {
  if (!may_be_another(other)) return;
  const Scope scope(*this);
  if (other == handle_ || driver().set_context(other) != CUDA_SUCCESS) return;
  CUdevice device = 0;
  CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
  // This query fails if a wait would break a graph capture, and the wait is then skipped.
  if (driver().context_device(&device) == CUDA_SUCCESS && device == device_ &&
      driver().stream_is_capturing(CU_STREAM_LEGACY, &capture) == CUDA_SUCCESS) {
    driver().await_stream(CU_STREAM_LEGACY);
  }
  check(driver().set_context(handle_), "selecting the GPU");
}

bool Context::has_shut_down() const {
  CUcontext current = nullptr;
  return is_open_ && !is_forked() && driver().get_context(&current) == CUDA_ERROR_DEINITIALIZED;
}

void Context::refuse_if_forked() const {
  if (!is_forked()) return;
  fail(Status::no_device, "cuda:", index_,
       " cannot be used after fork, since the parent had opened CUDA; use the cpu device, or exec");
}

Context::Scope::Scope(Context& context) {
  context.refuse_if_forked();
  if (!context.is_open_ || !context.is_in_epoch(context.epoch_)) context.open();
  check(driver().get_context(&previous_), "selecting the GPU");
  switched_ = previous_ != context.handle_;
  if (switched_) check(driver().set_context(context.handle_), "selecting the GPU");
  // In CUDA's default mode, an allocation here would break a graph capture in any other thread.
  cudaThreadExchangeStreamCaptureMode(&capture_mode_);
}

Context::Scope::~Scope() {
  cudaThreadExchangeStreamCaptureMode(&capture_mode_);
  if (switched_) driver().set_context(previous_);
}

}  // namespace heddle::detail::gpu
