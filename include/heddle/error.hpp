#pragma once

#include <heddle/export.hpp>
#include <stdexcept>
#include <string>

namespace heddle {

/// Why a call failed.
enum class Status {
  invalid_size = 1,  ///< A size, leading dimension or increment is out of range, or shapes disagree.
  invalid_pointer,   ///< An operand is null, misaligned, or in memory that the device cannot reach.
  invalid_value,     ///< Any other bad argument or setting.
  out_of_memory,     ///< The call may succeed once memory has been freed.
  no_device,         ///< The device asked for is absent or unusable.
  device_failure,    ///< The driver reported an error.
};

/// What heddle throws. A call refused for its arguments has written nothing.
class HEDDLE_API Error : public std::runtime_error {
 public:
  Error(Status status, const std::string& message) : std::runtime_error(message), status_(status) {}
  [[nodiscard]] Status status() const noexcept { return status_; }

 private:
  Status status_;
};

}  // namespace heddle
