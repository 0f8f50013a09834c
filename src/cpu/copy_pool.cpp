#include "cpu/copy_pool.hpp"

#include <algorithm>
#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "core/service_thread.hpp"
#include "core/spin_lock.hpp"

namespace heddle::detail::cpu {
namespace {

struct Job {
  Job(const std::function<void(Index, int)>& body, Index pieces, int team)
      : f(body), count(pieces), threads(team), open_slots(team - 1), is_taken(pieces) {}

  const std::function<void(Index, int)>& f;  // It is valid while a piece is unfinished.
  const Index count;
  const int threads;
  std::atomic<int> open_slots;
  std::vector<std::atomic<bool>> is_taken;
  std::atomic<int> joined{0};
  std::atomic<Index> finished{0};

  // A thread starts at the same share of every job, and goes on to any piece that is not taken. The caller's place is
  // 0.
  void work(int place) {
    const int thread = joined++;
    const Index start = place % threads * count / threads;
    for (Index step = 0; step < count; ++step) {
      const Index piece = (start + step) % count;
      if (is_taken[piece] || is_taken[piece].exchange(true)) continue;
      f(piece, thread);
      ++finished;
    }
    open_slots = 0;
  }
};

class CopyPool {
 public:
  void post(const std::shared_ptr<Job>& job) {
    {
      const std::lock_guard guard(lock_);
      jobs_.push_back(job);
      try {
        for (; started_ < job->open_slots; ++started_)
          start_service_thread("heddle-copy", [this, place = started_ + 1] { run_worker(place); }).detach();
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the caller does the pieces that no helper takes.
      }
    }
    ++posts_;
    posts_.notify_all();
  }

  void remove(const std::shared_ptr<Job>& job) {
    const std::lock_guard guard(lock_);
    std::erase(jobs_, job);
  }

 private:
  std::shared_ptr<Job> join_job() {
    const std::lock_guard guard(lock_);
    const auto open = std::ranges::find_if(jobs_, [](const auto& job) { return job->open_slots > 0; });
    if (open == jobs_.end()) return nullptr;
    --(*open)->open_slots;
    return *open;
  }

  [[noreturn]] void run_worker(int place) {
    // About the time that a staging slot takes to cross the bus.
    constexpr std::chrono::microseconds spin_time{500};
    for (;;) {
      const unsigned seen = posts_;
      while (const auto job = join_job()) job->work(place);
      const auto limit = std::chrono::steady_clock::now() + spin_time;
      // Yield, since a busy host may have woken this thread on the caller's own core.
      while (posts_ == seen && std::chrono::steady_clock::now() < limit) std::this_thread::yield();
      posts_.wait(seen);
    }
  }

  SpinLock lock_;
  std::vector<std::shared_ptr<Job>> jobs_;
  int started_ = 0;
  alignas(64) std::atomic<unsigned> posts_{0};
};

}  // namespace

void pool_for(Index count, int threads, const std::function<void(Index, int)>& f) {
  const auto job =
      std::make_shared<Job>(f, count, static_cast<int>(std::max<Index>(std::min<Index>(threads, count), 1)));
  if (job->open_slots <= 0) return job->work(0);
  immortal<CopyPool>().post(job);
  job->work(0);
  immortal<CopyPool>().remove(job);
  while (job->finished < count) std::this_thread::yield();
}

}  // namespace heddle::detail::cpu
