#include "faces/interposer/event_timing.hpp"

#include <deque>
#include <mutex>

#include "core/process.hpp"

namespace heddle::interposer {
namespace {

class PendingTimings {
 public:
  struct Timing {
    preload::CallCounters::Row& row;
    Event start;
    Event stop;
    double work;
  };

  // CUDA is already open, so this handler runs before CUDA's own.
  PendingTimings() {
    std::atexit([] { detail::immortal<PendingTimings>().collect(true); });
  }

  void add(Timing timing) {
    {
      const std::lock_guard lock(mutex_);
      pending_.push_back(std::move(timing));
    }
    collect(false);
  }

 private:
  void collect(bool waits) {
    if (fork_depth_ != detail::fork_depth()) return;
    const std::lock_guard lock(mutex_);
    try {
      for (; !pending_.empty() && (waits || pending_.front().stop.done()); pending_.pop_front()) {
        const Timing& timing = pending_.front();
        timing.row.seconds += seconds_between(timing.start, timing.stop);
        timing.row.work += timing.work;
      }
    } catch (const Error&) {
      pending_.clear();  // The GPU has failed. CUDA reports that to the program.
    }
  }

  const int fork_depth_ = detail::fork_depth();
  std::mutex mutex_;
  std::deque<Timing> pending_;
};

}  // namespace

void count_when_done(preload::CallCounters::Row& row, Event start, Event stop, double work) {
  detail::immortal<PendingTimings>().add({row, std::move(start), std::move(stop), work});
}

}  // namespace heddle::interposer
