/// What the log, the report and profilers see of an unmodified program's calls.
#pragma once

#include <atomic>
#include <string>

#include "core/fail.hpp"
#include "core/log.hpp"

namespace heddle::interposer {

/// Whether logging is on. An unmodified program cannot be given an error, so a log that will not open gets one warning.
inline bool is_logged() {
  static const bool logged = [] {
    try {
      return detail::logs();
    } catch (const Error& error) {
      detail::warn(error.what());
      return false;
    }
  }();
  return logged;
}

/// Why the report says that a call stayed, after the GPU refused it.
inline const char* reason_for(Status refusal) {
  if (refusal == Status::out_of_memory) return "the GPU is full";
  return refusal == Status::device_failure ? "the GPU has failed" : "the GPU cannot take these operands";
}

/// Gives the first warning of one kind, and no more.
class FirstWarning {
 public:
  void operator()(const std::string& message) {
    if (!given_.exchange(true)) detail::warn(message);
  }

 private:
  std::atomic<bool> given_{false};
};

}  // namespace heddle::interposer
