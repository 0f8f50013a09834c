#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <optional>

#include "core/backend.hpp"
#include "core/spin_lock.hpp"
#include "plan/merge/schedule.hpp"

namespace heddle::detail {

class Backlog;

/// The calls that one stream has accepted and not yet given to its device.
class Pending : public std::enable_shared_from_this<Pending> {
 public:
  using Clock = std::chrono::steady_clock;

  /// Calls on a stream that is `seen` are deferred only on request.
  Pending(std::shared_ptr<Queue> queue, Backlog& backlog, bool seen)
      : queue_(std::move(queue)), backlog_(backlog), seen_(seen) {}

  /// The device's own queue. Send first.
  [[nodiscard]] Queue& queue() const { return *queue_; }
  [[nodiscard]] bool holds_calls() const { return since_.load(std::memory_order_acquire) != never; }

  /// Returns whether the call was deferred.
  bool submit(const SmallCall& call, Deferral deferral);
  /// On return, all calls submitted before are on the device's queue. A failure is kept for the next wait.
  void send();
  void mark_seen();

  /// Notes that all calls so far have been waited for, or that the wait failed. Returns a phrase for the small calls
  /// since the last time, if asked.
  std::string finish_burst(bool describe);

  /// For the backlog's thread, so it never waits for the lock. It sends calls that are due, and says when to look
  /// again; or, if the stream has gone quiet, leaves the backlog.
  std::optional<Clock::time_point> tend(Clock::time_point now);

 private:
  static constexpr Clock::time_point never{};

  void defer(const SmallCall& call);
  void send_locked();
  void launch(const Merged& calls);

  const std::shared_ptr<Queue> queue_;
  Backlog& backlog_;
  /// When the oldest call came. Other streams' threads read it, so it keeps off the lock's cache line.
  alignas(64) std::atomic<Clock::time_point> since_{never};

  alignas(64) SpinLock lock_;
  bool seen_;
  bool listed_ = false;
  Index burst_ = 0;  // Calls since the last wait.
  SmallCall latest_{};
  Clock::time_point last_sent_;
  std::unique_ptr<Schedule> schedule_;
};

}  // namespace heddle::detail
