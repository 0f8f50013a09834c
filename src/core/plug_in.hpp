/// All that libheddle.so and the AMD plug-in know of each other. They share C++ classes, so both must be of one build.
#pragma once

#include "core/gpu_backend.hpp"

namespace heddle::detail {

struct PlugIn {
  const char* version;
  /// It is called once, with the test for other clients of HIP.
  Discovery (*discover)(bool (*has_other_clients)());
  /// The number of the GPU that holds this device memory, or -1.
  int (*gpu_holding)(const void* data);
};

inline constexpr const char* plug_in_symbol = "heddle_plug_in";

}  // namespace heddle::detail
