#pragma once

#include <chrono>
#include <string>

#include "faces/preload/counters.hpp"

namespace heddle::command {

/// The memory in which a program and its children count their calls. It outlives them, however they end.
class Report {
 public:
  Report();

  /// The value for HEDDLE_REPORT.
  [[nodiscard]] const std::string& address() const { return address_; }
  /// On standard error, in one piece.
  void print() const;

 private:
  std::string address_;
  const preload::CallCounters* counters_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace heddle::command
