#include "check/task_queue.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

namespace heddle::detail::check {
namespace {

// As on a GPU, a caller that gets this far ahead is held back.
constexpr std::size_t most_tasks = 512;

// Guards the lists of every queue. It is not held while a task runs.
std::unique_lock<ForkSafeMutex> lock_queues() { return std::unique_lock(immortal<ForkSafeMutex>()); }

}  // namespace

bool Position::reached() const {
  const auto lock = lock_queues();
  return !queue || queue->finished_ >= count;
}

// NOLINTNEXTLINE(misc-no-recursion): it goes no deeper than there are lanes.
void Position::reach() const {
  for (auto lock = lock_queues(); queue && queue->finished_ < count; lock.lock()) {
    const std::uint64_t number = queue->finished_;
    const std::vector<Position> after = queue->tasks_.front().after;
    lock.unlock();
    for (const Position& earlier : after) earlier.reach();
    queue->run_task(number);
  }
}

void Position::report(bool take) const {
  const auto lock = lock_queues();
  if (!queue || !queue->failure_ || queue->failure_->task >= count) return;
  if (take && queue->abandoned_ && queue->failure_->inherited) return;
  Error error = queue->failure_->error;
  if (take) queue->failure_.reset();
  queue->leave_if_idle();
  throw std::move(error);
}

std::vector<Position> BusyQueues::ends() const {
  const auto lock = lock_queues();
  std::vector<Position> points;
  points.reserve(busy_.size());
  for (const auto& queue : busy_) points.push_back(queue->end());
  return points;
}

Position TaskQueue::add(std::function<void()> work, const Position& after, bool skips_after_failure) {
  Task task{std::move(work), {}, skips_after_failure};
  if (after.queue) task.after.push_back(after);
  auto lock = lock_queues();
  const auto wait_for = [&](const std::shared_ptr<TaskQueue>& other) {
    if (other && other->kind_ != Kind::independent && other.get() != this && !other->tasks_.empty())
      task.after.push_back(other->end());
  };
  if (kind_ == Kind::with_null) wait_for(device_.null_.lock());
  if (kind_ == Kind::null) {
    device_.null_ = weak_from_this();
    std::ranges::for_each(device_.busy_, wait_for);
  }
  device_.busy_.insert(shared_from_this());
  tasks_.push_back(std::move(task));
  const Position position = end();
  const bool crowded = tasks_.size() > most_tasks;
  lock.unlock();
  if (crowded) advance();
  return position;
}

Position TaskQueue::end_with_others() {
  auto lock = lock_queues();
  const auto is_ahead = [](const auto& other) { return other->kind_ == Kind::with_null && !other->tasks_.empty(); };
  if (kind_ != Kind::null || std::ranges::none_of(device_.busy_, is_ahead)) return end();
  lock.unlock();
  return add(nullptr);
}

void TaskQueue::advance() {
  auto lock = lock_queues();
  const Position next{shared_from_this(), finished_ + (tasks_.empty() ? 0 : 1)};
  lock.unlock();
  next.reach();
}

TaskQueue::Predecessors TaskQueue::predecessors() const {
  const auto lock = lock_queues();
  return predecessors_;
}

Position TaskQueue::after_running() {
  const auto lock = lock_queues();
  return {shared_from_this(), finished_ + 1};
}

// The other queue may have run on and gained more, which can only hide a race.
void TaskQueue::follow(const Position& earlier) {
  auto& counts = predecessors_.counts;
  for (const auto& [queue, count] : earlier.queue->predecessors_.counts) counts[queue] = std::max(counts[queue], count);
  counts[earlier.queue] = std::max(counts[earlier.queue], earlier.count);
  std::erase_if(counts, [](const auto& entry) { return entry.first.expired(); });
}

void TaskQueue::run_task(std::uint64_t number) {
  const std::lock_guard running(running_);
  auto lock = lock_queues();
  if (finished_ != number) return;
  std::optional<Error> error;
  for (const Position& earlier : tasks_.front().after) {
    follow(earlier);
    std::optional<Failure>& before = earlier.queue->failure_;
    if (!before || before->task >= earlier.count) continue;
    error = before->error;
    before->inherited = true;
    earlier.queue->leave_if_idle();
  }
  const bool skipped = tasks_.front().skips_after_failure && (error || failure_);
  std::function<void()> work = std::exchange(tasks_.front().work, nullptr);
  lock.unlock();
  try {
    if (work && !skipped) work();
  } catch (const Error& thrown) {
    error = thrown;
  } catch (const std::bad_alloc&) {
    error.emplace(Status::out_of_memory, "the host is out of memory");
  }
  work = nullptr;
  lock.lock();
  if (error && !failure_) failure_ = {number, *error};
  tasks_.pop_front();
  ++finished_;
  leave_if_idle();
}

void TaskQueue::abandon() {
  const auto lock = lock_queues();
  abandoned_ = true;
  leave_if_idle();
}

void TaskQueue::leave_if_idle() {
  if (tasks_.empty() && (!failure_ || (abandoned_ && failure_->inherited))) device_.busy_.erase(shared_from_this());
}

}  // namespace heddle::detail::check
