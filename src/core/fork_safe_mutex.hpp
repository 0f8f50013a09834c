#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <thread>

#include "core/process.hpp"

namespace heddle::detail {

/// A mutex that a forked child finds unlocked, though one of the parent's other threads held it.
template <class Mutex>
class ForkSafe {
 public:
  void lock() { current().lock(); }
  bool try_lock() { return current().try_lock(); }
  void unlock() { mutex_.unlock(); }

 private:
  static constexpr int renewing = -1;

  Mutex& current() {
    const int depth = fork_depth();
    for (int seen = depth_; seen != depth; seen = depth_) {
      if (seen != renewing && depth_.compare_exchange_strong(seen, renewing)) {
        std::construct_at(&mutex_);
        depth_ = depth;
      } else {
        std::this_thread::yield();
      }
    }
    return mutex_;
  }

  Mutex mutex_;
  std::atomic<int> depth_{fork_depth()};
};

using ForkSafeMutex = ForkSafe<std::mutex>;

}  // namespace heddle::detail
