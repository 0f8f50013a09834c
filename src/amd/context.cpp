#include "platform/context.hpp"

#include <cstring>

namespace heddle::detail::gpu {

void Context::refuse_if_forked() const {
  if (!is_forked()) return;
  fail(Status::no_device, "hip:", index_,
       " cannot be used after fork, since the parent had opened HIP; use the cpu device, or exec");
}

Context::Scope::Scope(Context& context) : own_(context.index_) {
  context.refuse_if_forked();
  if (has_shut_down) fail(Status::no_device, "hip:", own_, " cannot be used, since the process is exiting");
  std::call_once(context.opened_,
                 [&] { context.opening_error_ = create_pool(&context.pool_, own_, context.memory_bytes_); });
  check(context.opening_error_, "creating the workspace pool");
  check(hipGetDevice(&previous_), "selecting the GPU");
  if (previous_ != own_) check(hipSetDevice(own_), "selecting the GPU");
  tolerate(api::exchange_capture_mode(&capture_mode_));
}

Context::Scope::~Scope() {
  tolerate(api::exchange_capture_mode(&capture_mode_));
  if (previous_ != own_) tolerate(hipSetDevice(previous_));
}

void* allocate_persistent_pinned(std::size_t bytes) {
  void* data = nullptr;
  check(platform::allocate_pinned(&data, bytes), "pinning memory");
  return std::memset(data, 0, bytes);
}

bool trim_to_nothing(hipMemPool_t pool) {
  std::uint64_t reserved = 0;
  return !tolerate(hipMemPoolTrimTo(pool, 0)) ||
         !tolerate(hipMemPoolGetAttribute(pool, hipMemPoolAttrReservedMemCurrent, &reserved)) || reserved == 0;
}

}  // namespace heddle::detail::gpu
