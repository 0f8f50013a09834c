#include "soak/watchdog.hpp"

#include <fmt/format.h>

#include <chrono>
#include <cstdlib>

#include "exit_status.hpp"

namespace heddle::command {

Watchdog::Watchdog(int threads, std::optional<double> seconds) : activities_(threads) {
  if (seconds) watcher_ = std::jthread([this, limit = *seconds](const std::stop_token& stop) { watch(stop, limit); });
}

void Watchdog::note(int thread, std::string activity) {
  const std::lock_guard lock(mutex_);
  activities_[thread] = std::move(activity);
  ++notes_;
  noted_.notify_one();
}

void Watchdog::watch(const std::stop_token& stop, double seconds) {
  std::unique_lock lock(mutex_);
  const std::chrono::duration<double> limit(seconds);
  while (noted_.wait_for(lock, stop, limit, [this, seen = notes_] { return notes_ != seen; })) continue;
  if (stop.stop_requested()) return;
  fmt::print(stderr, "heddle: no thread has moved on for {} s\n", seconds);
  for (std::size_t thread = 0; thread < activities_.size(); ++thread) {
    if (!activities_[thread].empty()) fmt::print(stderr, "thread {} is {}\n", thread, activities_[thread]);
  }
  // Exit handlers would wait for the same calls.
  std::_Exit(refused);
}

}  // namespace heddle::command
