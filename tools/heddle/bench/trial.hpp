#pragma once

#include <heddle/memory.hpp>
#include <string>
#include <vector>

#include "bench/contender.hpp"
#include "bench/routine.hpp"

namespace heddle::command {

/// One contender, set up with seeded random operands. Threads share the inputs, and each has an output of its own.
class Trial {
 public:
  Trial(const Contender& contender, int threads);

  /// The wall time for every thread to make `calls` calls and wait for them.
  double seconds_for(int calls);

  /// Has every thread make one call on a fresh output, and checks them all.
  oracle::Verdict verify();

  /// The work in one call by every thread.
  [[nodiscard]] double work() const { return routine_.work(task_) * static_cast<double>(lanes_.size()); }
  [[nodiscard]] const std::string& kernel() const { return lanes_.front().kernel; }

 private:
  struct Lane {
    Stream stream;
    Buffer<std::byte> output;
    Caller call;
    std::string kernel;
  };

  static std::vector<Lane> make_lanes(const Contender& contender, int threads, Index length);
  void reset_outputs();

  Case task_;
  const Routine& routine_;
  Lengths lengths_;
  // The device's arrays come first, since its error for an impossible size says the most.
  Buffer<std::byte> first_;
  Buffer<std::byte> second_;
  std::vector<Lane> lanes_;
  oracle::Array host_first_;
  oracle::Array host_second_;
  oracle::Array host_output_;
};

}  // namespace heddle::command
