#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>

#include "core/process.hpp"
#include "gpu/runtime.hpp"

namespace heddle::detail::gpu {

/// Gives a pool's idle memory back to the GPU, from a thread that sleeps while the pool has none. It is never
/// destroyed.
class PoolTrimmer {
 public:
  /// Called after each allocation.
  void note_use(api::Pool pool) {
    if (!is_used_) is_used_ = true;
    if (!is_watching_) start_watching(pool);
  }

 private:
  void start_watching(api::Pool pool);
  void watch(api::Pool pool);
  static void stop_all();

  const int fork_depth_ = fork_depth();
  std::atomic<bool> is_used_{false};
  std::atomic<bool> is_watching_{false};
  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_stopped_ = false;
  std::thread thread_;
  PoolTrimmer* next_ = nullptr;
};

}  // namespace heddle::detail::gpu
