#pragma once

#include <memory>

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
  [[nodiscard]] Place place_of(const void* data) override { return origin_of(data).place; }
  [[nodiscard]] bool follow_owner_of(const void* data) override;
  [[nodiscard]] Index least_workspace(Type type, Index k) const override;

  struct Origin {
    Place place;
    CUcontext owner = nullptr;  ///< Set for this GPU's own memory, unless it is from a pool.
  };
  [[nodiscard]] Origin origin_of(const void* data);
  /// Waits for the null streams of a thread's own context, and of the one that follow_owner_of has named.
  void follow_neighbours(CUcontext threads_own);

  [[nodiscard]] Context& context() { return context_; }
  [[nodiscard]] const Chip& chip() const { return chip_; }
  /// How many host functions are on its streams.
  [[nodiscard]] std::atomic<int>& host_functions() { return host_functions_; }
  /// Whether any kernel has signalled its own end.
  [[nodiscard]] bool has_signals() const { return has_signals_; }
  void note_signals() {
    if (!has_signals_) has_signals_ = true;
  }

 private:
  [[nodiscard]] CUcontext followed();

  DeviceProperties properties_;
  Chip chip_;
  Context context_;
  std::shared_ptr<Queue> null_queue_;
  // A context is known by its memory, since its handle would dangle once it is destroyed.
  std::atomic<const void*> followed_memory_{nullptr};
  std::atomic<bool> has_signals_{false};
  std::atomic<int> host_functions_{0};
};

}  // namespace heddle::detail::cuda
