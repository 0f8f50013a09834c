/// Which calls an interposer looks at, and where it counts them.
#pragma once

#include "faces/preload/counters.hpp"

namespace heddle::preload {

struct Settings {
  enum Intercept : char {
    unknown,
    large_calls,  ///< And no others need be counted.
    counted,
    all_calls,  ///< They are logged, profiled, or forced onto a GPU.
  };
  enum Choice : char { as_owner, on, off };

  std::atomic<Intercept> intercept{unknown};
  std::atomic<Choice> choice{as_owner};
  std::atomic<CallCounters*> counters{nullptr};

  /// Takes them from the environment.
  void read();

  /// The first call reads the settings, since another library's constructor may come before this library's.
  bool is_on() {
    if (intercept.load(std::memory_order_acquire) == unknown) read();
    const Choice chosen = choice.load(std::memory_order_relaxed);
    const CallCounters* owners = counters.load(std::memory_order_acquire);
    return chosen == as_owner ? owners == nullptr || !owners->is_paused.load(std::memory_order_relaxed) : chosen == on;
  }
};

extern constinit Settings settings;

}  // namespace heddle::preload
