/// Work that runs as late as a GPU could run it: only when something waits for it, or for work that must follow it.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <heddle/error.hpp>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "core/fork_safe_mutex.hpp"

namespace heddle::detail::check {

class TaskQueue;

/// The position after the first `count` tasks of a queue.
struct Position {
  std::shared_ptr<TaskQueue> queue;
  std::uint64_t count = 0;

  [[nodiscard]] bool reached() const;
  /// Runs those tasks and their dependencies. Failures are kept for report().
  void reach() const;
  /// Throws the queue's recorded failure, if it came before this position. With `take`, it is then cleared.
  void report(bool take) const;
};

/// One device's queues that have unfinished tasks or an unreported failure.
class BusyQueues {
 public:
  /// The position at the end of each queue.
  [[nodiscard]] std::vector<Position> ends() const;

 private:
  friend TaskQueue;
  friend Position;
  std::set<std::shared_ptr<TaskQueue>> busy_;
  std::weak_ptr<TaskQueue> null_;
};

/// One stream's tasks.
class TaskQueue : public std::enable_shared_from_this<TaskQueue> {
 public:
  enum class Kind { null, with_null, independent };

  TaskQueue(BusyQueues& device, Kind kind) : device_(device), kind_(kind) {}

  /// Adds a task, which may throw, and returns the position after it.
  Position add(std::function<void()> work, const Position& after = {}, bool skips_after_failure = false);
  /// Marks the stream as destroyed. A wait on the device then reports its failure, unless another queue has inherited
  /// it.
  void abandon();
  /// The position that a wait must reach. For the null stream, that includes the queues that are ordered with it.
  Position end_with_others();
  /// Runs the oldest task, if there is one.
  void advance();

  /// How far into other queues a task's dependencies reach.
  struct Predecessors {
    std::map<std::weak_ptr<TaskQueue>, std::uint64_t, std::owner_less<>> counts;

    [[nodiscard]] bool include(const Position& position) const {
      const auto found = counts.find(position.queue);
      return found != counts.end() && found->second >= position.count;
    }
  };
  /// Both are for the task that is running.
  [[nodiscard]] Predecessors predecessors() const;
  [[nodiscard]] Position after_running();

 private:
  friend Position;
  friend BusyQueues;

  struct Task {
    std::function<void()> work;
    std::vector<Position> after;
    bool skips_after_failure;
  };
  struct Failure {
    std::uint64_t task;
    Error error;
    bool inherited = false;
  };

  [[nodiscard]] Position end() { return {shared_from_this(), finished_ + tasks_.size()}; }
  void run_task(std::uint64_t number);
  void follow(const Position& earlier);
  void leave_if_idle();

  BusyQueues& device_;
  const Kind kind_;
  ForkSafeMutex running_;
  std::deque<Task> tasks_;
  std::uint64_t finished_ = 0;
  std::optional<Failure> failure_;
  Predecessors predecessors_;
  bool abandoned_ = false;
};

}  // namespace heddle::detail::check
