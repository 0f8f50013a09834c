#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

namespace heddle::command {

/// Keeps what each thread of a soak is doing. If none moves on for `seconds`, it prints that and ends the process.
class Watchdog {
 public:
  Watchdog(int threads, std::optional<double> seconds);

  /// An idle thread's activity is empty.
  void note(int thread, std::string activity);

 private:
  void watch(const std::stop_token& stop, double seconds);

  std::mutex mutex_;
  std::condition_variable_any noted_;
  std::vector<std::string> activities_;
  std::uint64_t notes_ = 0;
  std::jthread watcher_;
};

}  // namespace heddle::command
