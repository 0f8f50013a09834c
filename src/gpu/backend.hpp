#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <set>

#include "core/gpu_backend.hpp"
#include "gpu/pool_trimmer.hpp"
#include "gpu/target.hpp"
#include "platform/context.hpp"

namespace heddle::detail::gpu {

class StreamQueue;

/// What a real GPU's backend is on every platform.
class RuntimeBackend : public GpuBackend {
 public:
  [[nodiscard]] std::size_t free_bytes() override;
  void wait() override;

  [[nodiscard]] void* allocate(std::size_t bytes, Memory kind) override;
  void deallocate(void* data, Memory kind) override;
  bool pin(void* data, std::size_t bytes) override;
  void unpin(void* data) override;
  [[nodiscard]] std::uint64_t epoch() override;
  [[nodiscard]] Index min_workspace(Type type, Index k) const override;

  /// It comes before a queue enqueues anything, and may wait or refuse.
  virtual void admit_work(const Context::Scope& scope, api::Stream stream, Ordering ordering) = 0;

  [[nodiscard]] Context& context() { return context_; }
  [[nodiscard]] Target target(api::Stream stream) {
    return {chip_, stream, context_.pool(), graph_memory(), &pool_trimmer_, context_.epoch()};
  }
  /// The number of host functions that are queued on its streams.
  [[nodiscard]] std::atomic<int>& host_functions() { return host_functions_; }
  /// The queues whose kernels have signalled their own ends.
  struct Signallers {
    std::mutex mutex;
    std::set<StreamQueue*> queues;
  };
  [[nodiscard]] Signallers& signallers() { return signallers_; }

 protected:
  RuntimeBackend(int index, std::string model, std::string architecture, std::size_t memory_bytes, const Chip& chip);

  /// Null if no graph can capture a call.
  [[nodiscard]] virtual GraphMemory* graph_memory() { return nullptr; }
  /// Frees device memory once the GPU has finished its work. It is called inside a Context::Scope.
  virtual api::Error free_when_idle(void* data) { return api::free(data); }

 private:
  void reclaim_from_graphs();

  Chip chip_;
  Context context_;
  PoolTrimmer pool_trimmer_;
  Signallers signallers_;
  std::atomic<int> host_functions_{0};
};

}  // namespace heddle::detail::gpu
