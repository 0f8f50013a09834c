#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "core/backend.hpp"
#include "cuda/context.hpp"
#include "cuda/target.hpp"

namespace heddle::detail::cuda {

class CudaBackend final : public Backend {
 public:
  CudaBackend(int index, const cudaDeviceProp& chip);

  [[nodiscard]] const DeviceProperties& properties() const override { return properties_; }
  [[nodiscard]] std::size_t free_bytes() override;
  void wait() override;

  [[nodiscard]] std::shared_ptr<Queue> new_queue(Ordering ordering) override;
  [[nodiscard]] std::shared_ptr<Queue> null_queue() override { return null_queue_; }
  [[nodiscard]] std::shared_ptr<Queue> adopt(NativeStream stream) override;

  [[nodiscard]] void* allocate(std::size_t bytes, Memory kind) override;
  void deallocate(void* data, Memory kind) override;
  [[nodiscard]] Place place_of(const void* data) override;

  [[nodiscard]] Context& context() { return context_; }
  [[nodiscard]] const Chip& chip() const { return chip_; }

 private:
  std::shared_ptr<Queue> remember(std::shared_ptr<Queue> queue);

  DeviceProperties properties_;
  Chip chip_;
  Context context_;
  std::shared_ptr<Queue> null_queue_;

  // One CUDA stream has one queue, however often it is adopted, so that it has one lock.
  std::mutex queues_mutex_;
  std::map<NativeStream, std::weak_ptr<Queue>> queues_;
};

}  // namespace heddle::detail::cuda
