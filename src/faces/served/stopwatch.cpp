#include "faces/served/stopwatch.hpp"

#include <deque>
#include <mutex>

#include "core/process.hpp"

namespace heddle::served {
namespace {

class Laps {
 public:
  struct Lap {
    Tally::Row& row;
    Event start;
    Event stop;
    double work;
  };

  // CUDA is open by now, so it shuts down after this has run.
  Laps() {
    std::atexit([] { detail::immortal<Laps>().settle(true); });
  }

  void add(Lap lap) {
    {
      const std::lock_guard lock(mutex_);
      pending_.push_back(std::move(lap));
    }
    settle(false);
  }

 private:
  void settle(bool waits) {
    if (born_at_ != detail::fork_depth()) return;
    const std::lock_guard lock(mutex_);
    try {
      for (; !pending_.empty() && (waits || pending_.front().stop.done()); pending_.pop_front()) {
        const Lap& lap = pending_.front();
        lap.row.seconds += seconds_between(lap.start, lap.stop);
        lap.row.work += lap.work;
      }
    } catch (const Error&) {
      pending_.clear();  // The GPU has failed, which the program will hear from CUDA.
    }
  }

  const int born_at_ = detail::fork_depth();
  std::mutex mutex_;
  std::deque<Lap> pending_;
};

}  // namespace

void tally_when_done(Tally::Row& row, Event start, Event stop, double work) {
  detail::immortal<Laps>().add({row, std::move(start), std::move(stop), work});
}

}  // namespace heddle::served
