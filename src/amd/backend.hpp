#pragma once

#include "gpu/backend.hpp"

namespace heddle::detail::gpu {

/// What HIP knows of an address.
struct Origin {
  MemorySpace space;  ///< It is never other_gpu.
  int gpu = -1;       ///< For memory that only one GPU has.
};
Origin origin_of(const void* data);

class HipBackend final : public RuntimeBackend {
 public:
  HipBackend(int index, const hipDeviceProp_t& card, const std::string& architecture, bool (*has_clients)());

  [[nodiscard]] std::shared_ptr<GpuQueue> new_gpu_queue(Ordering ordering) override;
  [[nodiscard]] std::shared_ptr<GpuQueue> null_gpu_queue() override { return null_queue_; }
  [[nodiscard]] std::shared_ptr<GpuQueue> adopt(NativeStream stream) override;

  [[nodiscard]] MemorySpace space_of(const void* data) override;
  [[nodiscard]] bool has_other_clients() const override { return has_other_clients_(); }
  void admit_work(const Context::Scope& scope, hipStream_t stream, Ordering ordering) override;

 private:
  std::shared_ptr<GpuQueue> null_queue_;
  bool (*has_other_clients_)();
};

}  // namespace heddle::detail::gpu
