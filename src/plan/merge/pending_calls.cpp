#include "plan/merge/pending_calls.hpp"

#include <mutex>

#include "core/fail.hpp"
#include "core/small_call_encoder.hpp"
#include "plan/allocations.hpp"
#include "plan/merge/flusher.hpp"

namespace heddle::detail {
namespace {

using std::chrono::microseconds;

// A busy caller flushes its own calls after this long, so that it seldom contends with the flusher's thread.
constexpr microseconds caller_deadline{50};
constexpr int calls_between_clock_reads = 32;
// With the time to wake and launch, a call then waits about 100 microseconds at most.
constexpr microseconds flusher_deadline{70};
// A stream stays in the flusher's list for this long, since joining it may wake the thread, which costs as much as a
// launch.
constexpr microseconds quiet_time{1000};

}  // namespace

bool PendingCalls::submit(const SmallCall& call, Deferral deferral) {
  const std::lock_guard guard(lock_);
  const Index earlier = burst_.load(std::memory_order_relaxed);
  burst_.store(earlier + 1, std::memory_order_relaxed);
  // The first call after a wait is often followed by another wait, so it is launched at once.
  bool defers = deferral == Deferral::requested || (deferral != Deferral::none && !exposed_ && earlier > 0);
  // Calls are held for less time than a library takes to load and start CUDA, so one check is enough for each launch.
  if (defers && deferral == Deferral::unobserved && !holds_calls()) defers = !queue_->gpu().has_other_clients();
  defers = defers && flusher_.accepts(deferral);
  if (defers && !listed_) listed_ = flusher_.add(shared_from_this());
  if (defers && listed_) {
    defer(call);
    return true;
  }
  flush_locked();
  const Allocation* output = allocation_at(call.data[SmallCall::c]);
  launch({&call, 1, output == nullptr || output->on_host || call.writes_a()});
  return false;
}

void PendingCalls::defer(const SmallCall& call) {
  if (!holds_calls()) {
    if (!schedule_) schedule_ = std::make_unique<Schedule>();
    since_.store(Clock::now(), std::memory_order_release);
  }
  schedule_->add(call);
  if (schedule_->full() ||
      (schedule_->size() % calls_between_clock_reads == 0 && Clock::now() - since_.load() >= caller_deadline)) {
    flush_locked();
  }
}

void PendingCalls::launch(const Merged& calls) {
  latest_ = calls.calls[calls.count - 1];
  queue_->launch(calls);
}

void PendingCalls::flush_locked() {
  if (!holds_calls()) return;
  int unsent = schedule_->size();
  SmallCall first_unsent{};
  try {
    schedule_->drain([&](const Merged& calls) {
      first_unsent = *calls.calls;
      launch(calls);
      unsent -= calls.count;
    });
  } catch (const std::exception& cause) {
    const auto* error = dynamic_cast<const Error*>(&cause);
    flusher_.keep_failure(
        *this, Error(error != nullptr ? error->status() : Status::out_of_memory,
                     text("the deferred ", description_of(first_unsent),
                          unsent > 1 ? text(" and ", unsent - 1, " more") : "", " did not run: ", cause.what())));
  }
  last_flush_ = since_;
  since_.store(never, std::memory_order_release);
}

// The lock's holder may have launched the calls and then blocked in the driver, so this stops once none is left.
void PendingCalls::flush() {
  for (int tries = 0; holds_calls(); SpinLock::back_off(tries)) {
    if (const std::unique_lock guard(lock_, std::try_to_lock); guard) return flush_locked();
  }
}

void PendingCalls::mark_exposed() {
  const std::lock_guard guard(lock_);
  exposed_ = true;
  flush_locked();
}

std::string PendingCalls::finish_burst(bool describe) {
  const Index calls = burst_.exchange(0, std::memory_order_relaxed);
  if (!describe || calls == 0) return {};
  const std::unique_lock guard(lock_, std::try_to_lock);
  if (!guard) return {};
  if (calls == 1) return text("; the stream's one small call since its last wait was ", description_of(latest_));
  return text("; the stream's ", calls, " small calls since its last wait end with ", description_of(latest_));
}

std::optional<PendingCalls::Clock::time_point> PendingCalls::poll(Clock::time_point now) {
  const Clock::time_point since = since_;
  if (since != never && now < since + flusher_deadline) return since + flusher_deadline;
  if (const std::unique_lock guard(lock_, std::try_to_lock); guard) {
    if (since_.load() == since) flush_locked();
    if (!holds_calls() && now - last_flush_ >= quiet_time) {
      listed_ = false;
      schedule_ = nullptr;  // It is far larger than the rest of this object.
      flusher_.remove(shared_from_this());
      return std::nullopt;
    }
  }
  return now + flusher_deadline;
}

}  // namespace heddle::detail
