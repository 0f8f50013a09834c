#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <optional>

#include "core/gpu_backend.hpp"
#include "core/settings.hpp"
#include "core/spin_lock.hpp"
#include "plan/merge/schedule.hpp"

namespace heddle::detail {

class Flusher;

/// The small calls that one stream has deferred.
class PendingCalls : public std::enable_shared_from_this<PendingCalls> {
 public:
  using Clock = std::chrono::steady_clock;

  /// Calls on a stream that is `exposed` are deferred only on request.
  PendingCalls(std::shared_ptr<GpuQueue> queue, Flusher& flusher, bool exposed)
      : queue_(std::move(queue)), flusher_(flusher), exposed_(exposed) {}

  /// The GPU's queue. Flush before enqueueing on it.
  [[nodiscard]] GpuQueue& queue() const { return *queue_; }
  [[nodiscard]] bool holds_calls() const { return since_.load(std::memory_order_acquire) != never; }

  /// Returns whether the call was deferred.
  bool submit(const SmallCall& call, Deferral deferral);
  /// On return, all calls submitted before are on the device's queue. A failure is kept for the next wait.
  void flush();
  void mark_exposed();

  /// Restarts the count of calls after a wait, whether or not that failed. With `describe`, it returns text for an
  /// error message that names those calls.
  std::string finish_burst(bool describe);

  /// Called by the flusher's thread, so it never blocks on the lock. It flushes overdue calls, and returns when to poll
  /// again. A stream that has gone quiet leaves the flusher's list.
  std::optional<Clock::time_point> poll(Clock::time_point now);

 private:
  static constexpr Clock::time_point never{};

  void defer(const SmallCall& call);
  void flush_locked();
  void launch(const Merged& calls);

  const std::shared_ptr<GpuQueue> queue_;
  Flusher& flusher_;
  /// The time of the oldest deferred call. Other streams' threads read it, so it is off the lock's cache line.
  alignas(64) std::atomic<Clock::time_point> since_{never};

  alignas(64) SpinLock lock_;
  bool exposed_;
  bool listed_ = false;
  // Calls since the last wait. That clears it with no lock, which the flusher's thread may hold.
  std::atomic<Index> burst_{0};
  SmallCall latest_{};
  Clock::time_point last_flush_;
  std::unique_ptr<Schedule> schedule_;
};

}  // namespace heddle::detail
