#include "gpu/pool_trimmer.hpp"

#include <cstdlib>

#include "core/service_thread.hpp"

namespace heddle::detail::gpu {
namespace {

// Mapping fresh workspace costs more than many products, so memory goes back only after a whole period with no use.
constexpr std::chrono::milliseconds period{300};

// The trimmers whose threads have started.
constinit std::atomic<PoolTrimmer*> trimmers{nullptr};

}  // namespace

void PoolTrimmer::start_watching(api::Pool pool) {
  const std::lock_guard lock(mutex_);
  if (!is_stopped_ && !thread_.joinable()) {
    try {
      thread_ = start_service_thread("heddle-pool", [this, pool] { watch(pool); });
    } catch (const Error&) {
      return;  // The next allocation tries again.
    }
    for (next_ = trimmers; !trimmers.compare_exchange_weak(next_, this);) continue;
    // The runtime is open by now, so this runs before the handler that shuts it down.
    std::atexit(stop_all);
  }
  is_watching_ = true;
  changed_.notify_one();
}

void PoolTrimmer::watch(api::Pool pool) {
  for (std::unique_lock lock(mutex_);;) {
    changed_.wait(lock, [&] { return is_stopped_ || is_watching_; });
    if (changed_.wait_for(lock, period, [&] { return is_stopped_; })) return;
    if (is_used_.exchange(false)) continue;
    // A concurrent allocation either keeps the pool from being empty, or sets this flag again.
    is_watching_ = false;
    if (!trim_to_nothing(pool)) is_watching_ = true;
  }
}

void PoolTrimmer::stop_all() {
  for (PoolTrimmer* trimmer = trimmers.exchange(nullptr); trimmer != nullptr; trimmer = trimmer->next_) {
    if (trimmer->fork_depth_ != fork_depth()) continue;
    {
      const std::lock_guard lock(trimmer->mutex_);
      trimmer->is_stopped_ = true;
    }
    trimmer->changed_.notify_one();
    trimmer->thread_.join();
  }
}

}  // namespace heddle::detail::gpu
