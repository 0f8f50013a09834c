#pragma once

#include <memory>
#include <mutex>
#include <set>

#include "core/gpu_backend.hpp"
#include "cuda/context.hpp"
#include "cuda/graph_memory.hpp"
#include "cuda/pool_trimmer.hpp"
#include "cuda/target.hpp"

namespace heddle::detail::cuda {

class CudaQueue;

/// A card, as HEDDLE_CHIP and HEDDLE_VENDOR limit it.
Chip chip_of(const cudaDeviceProp& card);

class CudaBackend final : public GpuBackend {
 public:
  CudaBackend(int index, const cudaDeviceProp& card, const Chip& chip);

  [[nodiscard]] std::size_t free_bytes() override;
  void wait() override;

  [[nodiscard]] std::shared_ptr<GpuQueue> new_gpu_queue(Ordering ordering) override;
  [[nodiscard]] std::shared_ptr<GpuQueue> null_gpu_queue() override { return null_queue_; }
  [[nodiscard]] std::shared_ptr<GpuQueue> adopt(NativeStream stream) override;

  [[nodiscard]] void* allocate(std::size_t bytes, Memory kind) override;
  void deallocate(void* data, Memory kind) override;
  bool pin(void* data, std::size_t bytes) override;
  void unpin(void* data) override;
  [[nodiscard]] int attribute(int number) const override;
  [[nodiscard]] std::uint64_t epoch() override;
  [[nodiscard]] bool is_exclusive() const override;
  [[nodiscard]] MemorySpace space_of(const void* data) override { return origin_of(data).space; }
  [[nodiscard]] MemorySpace prepare_operand(const void* data) override;
  [[nodiscard]] bool follow_owner_of(const void* data) override;
  [[nodiscard]] Index min_workspace(Type type, Index k) const override;
  [[nodiscard]] bool has_other_clients() const override;

  struct Origin {
    MemorySpace space;
    CUcontext owner = nullptr;  ///< The context that allocated or pinned it, unless it is from a pool.
  };
  [[nodiscard]] Origin origin_of(const void* data);
  /// Waits for the null streams of the thread's own context, and of the context that follow_owner_of has named.
  void wait_for_other_contexts(CUcontext thread_context);
  /// Waits for the null stream of libgomp's context, whose copies to the GPU return before they are complete.
  void wait_for_openmp();

  [[nodiscard]] Context& context() { return context_; }
  [[nodiscard]] GraphMemory& graph_memory() { return graph_memory_; }
  [[nodiscard]] PoolTrimmer& pool_trimmer() { return pool_trimmer_; }
  [[nodiscard]] const Chip& chip() const { return chip_; }
  /// The number of host functions that are queued on its streams.
  [[nodiscard]] std::atomic<int>& host_functions() { return host_functions_; }
  /// The queues whose kernels have signalled their own ends.
  struct Signallers {
    std::mutex mutex;
    std::set<CudaQueue*> queues;
  };
  [[nodiscard]] Signallers& signallers() { return signallers_; }

 private:
  [[nodiscard]] CUcontext followed();

  Chip chip_;
  Context context_;
  GraphMemory graph_memory_;
  PoolTrimmer pool_trimmer_;
  std::shared_ptr<GpuQueue> null_queue_;
  // The followed context is identified by an allocation, since its handle would dangle once it is destroyed.
  std::atomic<const void*> followed_memory_{nullptr};
  std::once_flag openmp_probed_;
  const void* openmp_memory_ = nullptr;
  Signallers signallers_;
  std::atomic<int> host_functions_{0};
};

}  // namespace heddle::detail::cuda
