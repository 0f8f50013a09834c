#pragma once

#include "cuda/graph_memory.hpp"
#include "gpu/backend.hpp"

namespace heddle::detail::gpu {

/// A card, as HEDDLE_CHIP and HEDDLE_VENDOR limit it.
Chip chip_of(const cudaDeviceProp& card);

class CudaBackend final : public RuntimeBackend {
 public:
  CudaBackend(int index, const cudaDeviceProp& card, const Chip& chip);

  [[nodiscard]] std::shared_ptr<GpuQueue> new_gpu_queue(Ordering ordering) override;
  [[nodiscard]] std::shared_ptr<GpuQueue> null_gpu_queue() override { return null_queue_; }
  [[nodiscard]] std::shared_ptr<GpuQueue> adopt(NativeStream stream) override;

  bool pin(void* data, std::size_t bytes) override;
  [[nodiscard]] int attribute(int number) const override;
  [[nodiscard]] bool is_exclusive() const override;
  [[nodiscard]] MemorySpace space_of(const void* data) override { return origin_of(data).space; }
  [[nodiscard]] MemorySpace prepare_operand(const void* data) override;
  [[nodiscard]] bool follow_owner_of(const void* data) override;
  [[nodiscard]] bool has_other_clients() const override;
  void admit_work(const Context::Scope& scope, cudaStream_t stream, Ordering ordering) override;

 protected:
  [[nodiscard]] GraphMemory* graph_memory() override { return &graph_memory_; }
  cudaError_t free_when_idle(void* data) override;

 private:
  struct Origin {
    MemorySpace space;
    CUcontext owner = nullptr;  ///< The context that allocated or pinned it, unless it is from a pool.
  };

  [[nodiscard]] Origin origin_of(const void* data);
  [[nodiscard]] CUcontext followed();
  // Waits for the null streams of the thread's own context, and of the context that follow_owner_of has named.
  void wait_for_other_contexts(CUcontext thread_context);
  // Waits for the null stream of libgomp's context, whose copies to the GPU return before they are complete.
  void wait_for_openmp();

  CudaGraphMemory graph_memory_;
  std::shared_ptr<GpuQueue> null_queue_;
  // The followed context is identified by an allocation, since its handle would dangle once it is destroyed.
  std::atomic<const void*> followed_memory_{nullptr};
  std::once_flag openmp_probed_;
  const void* openmp_memory_ = nullptr;
};

}  // namespace heddle::detail::gpu
