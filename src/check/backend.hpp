#pragma once

#include <array>
#include <heddle/check.hpp>
#include <memory>
#include <mutex>

#include "check/task_queue.hpp"
#include "core/gpu_backend.hpp"

namespace heddle::detail::check {

using heddle::check::Counts;
using heddle::check::Fault;

/// A simulated GPU.
class CheckBackend final : public GpuBackend {
 public:
  explicit CheckBackend(int index);

  [[nodiscard]] std::size_t free_bytes() override;
  void wait() override;

  [[nodiscard]] std::shared_ptr<GpuQueue> new_gpu_queue(Ordering ordering) override;
  [[nodiscard]] std::shared_ptr<GpuQueue> null_gpu_queue() override { return null_queue_; }
  [[nodiscard]] std::shared_ptr<GpuQueue> adopt(NativeStream stream) override;

  [[nodiscard]] void* allocate(std::size_t bytes, Memory kind) override;
  void deallocate(void* data, Memory kind) override;
  [[nodiscard]] MemorySpace space_of(const void* data) override;
  bool pin(void* data, std::size_t bytes) override;
  void unpin(void* data) override;

  /// Reports the missing waits on one of its allocations, and lets kernels that were built for the CPU use it.
  void watch(void* data);
  /// The same for all device memory so far.
  void watch_all();

  /// Frees memory with no wait.
  void release(void* data);
  /// Counts one operation of this kind, and returns whether an injected fault is due.
  [[nodiscard]] bool should_fail(Fault fault);

  void inject(Fault fault, Index skip);
  void set_capacity(std::size_t bytes);
  [[nodiscard]] Counts counts();

 private:
  [[nodiscard]] bool reserve(std::size_t bytes);
  void run_all();
  void check_at_exit();

  BusyQueues busy_queues_;
  std::shared_ptr<GpuQueue> null_queue_;

  ForkSafeMutex mutex_;
  std::once_flag checks_at_exit_;
  std::size_t capacity_;
  Counts counts_;
  std::array<Index, 4> until_fault_{-1, -1, -1, -1};
};

}  // namespace heddle::detail::check
