/// The implementations that the benchmark can time.
#pragma once

#include <functional>
#include <heddle/handle.hpp>
#include <string>

#include "bench/case.hpp"

namespace heddle::command {

/// Makes one call on a thread's stream, and names the code that took it.
using Caller = std::function<std::string_view(const Arrays&)>;

struct Candidate {
  Device device;  ///< Where its arrays live.
  Case task;      ///< What it runs: the case asked for, or the nearest that it has.
  std::function<Caller(const Stream&)> caller_on;
};

Candidate heddle_candidate(const Case& c, Device device, Math math);
/// Each caller prepares B at its first call.
Candidate prepared_candidate(const Case& c, Device device, Math math);

/// The peers throw if they cannot run the case.
Candidate cublas_candidate(const Case& c, Device device, bool emulated = false);
/// The host BLAS called directly. For 16-bit products that is its sgemm, and for integers a plain triple loop.
Candidate host_candidate(const Case& c);
/// A plain copy of n elements on the device: the ceiling for vector routines.
Candidate memcpy_candidate(const Case& c, Device device);

}  // namespace heddle::command
