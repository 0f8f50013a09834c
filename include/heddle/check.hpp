/// Controls for the check devices, which simulate GPUs on the CPU. docs/check.md says what they catch.
/// Each function throws unless its device is one from Device::check.
#pragma once

#include <cstddef>
#include <heddle/device.hpp>
#include <heddle/export.hpp>
#include <heddle/types.hpp>

namespace heddle::check {

enum class Fault {
  allocation,  ///< Memory or workspace cannot be had.
  copy,        ///< A copy fails when it runs.
  launch,      ///< A kernel is refused when it is sent.
  kernel,      ///< A kernel fails when it runs.
};

/// Makes one operation of that kind fail, after `skip` more have been let through. A negative `skip` withdraws it.
HEDDLE_API void inject(Device device, Fault fault, Index skip = 0);

/// Limits the device's memory, workspace included. It starts at its properties' memory_bytes, which is also the most.
HEDDLE_API void set_capacity(Device device, std::size_t bytes);

/// Since the process began. Merged calls share a launch.
struct Counts {
  Index allocations = 0;
  Index copies = 0;
  Index launches = 0;
  std::size_t bytes_in_use = 0;
  std::size_t peak_bytes = 0;  ///< Since set_capacity was last called.
};
HEDDLE_API Counts counts(Device device);

}  // namespace heddle::check
