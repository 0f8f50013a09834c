#pragma once

#include <algorithm>
#include <chrono>
#include <exception>
#include <memory>
#include <string>
#include <vector>

#include "core/non_copyable.hpp"
#include "oracle/verdict.hpp"

namespace heddle::command {

/// Wall time since construction. LLVM's omp_get_wtime ticks in microseconds, which is longer than a small call.
class Stopwatch {
 public:
  /// At least one tick, since rates divide by it.
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::max(Clock::now() - start_, Clock::duration(1))).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// One implementation, set up with seeded random operands, and a stream for each thread.
class Trial : public detail::NonCopyable {
 public:
  /// Called before each of its rounds, untimed.
  virtual void rest() {}
  /// The wall time for every thread to make `calls` calls and wait for them.
  virtual double seconds_for(int calls) = 0;
  /// Has every thread make one call on fresh outputs, and checks them all.
  virtual oracle::Verdict verify() = 0;
  /// The work in one call by every thread.
  [[nodiscard]] virtual double work() const = 0;
  [[nodiscard]] virtual std::string kernel() const = 0;
};

/// heddle's, and then the peer's, if there is one, for each way that it has.
using Trials = std::vector<std::unique_ptr<Trial>>;

/// Runs f(0) to f(count - 1), each on a thread of its own, and passes on an exception.
template <class F>
void on_threads(int count, F f) {
  if (count == 1) return f(0);
  std::exception_ptr failure;
#pragma omp parallel for num_threads(count) schedule(static, 1)
  for (int thread = 0; thread < count; ++thread) {
    try {
      f(thread);
    } catch (...) {
#pragma omp critical(heddle_trial)
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace heddle::command
