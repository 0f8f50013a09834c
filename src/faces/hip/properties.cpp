#include <algorithm>
#include <array>
#include <cstdio>

#include "faces/cxx/for_hip.hpp"
#include "faces/hip/state.hpp"

using namespace heddle;
using namespace heddle::hip;

namespace {

int attribute_of(Device device, int attribute) {
  struct Known {
    int attribute;
    int on_cpu;
  };
#define HEDDLE_KNOWN(member, name, number, on_cpu) Known{number, on_cpu},
  static constexpr std::array all{HEDDLE_DEVICE_PROPERTIES(HEDDLE_KNOWN)};
  const Known* known = std::ranges::find(all, attribute, &Known::attribute);
  if (known == all.end()) throw Failure(hipErrorInvalidValue, "there is no attribute " + std::to_string(attribute));
  // hipLaunchCooperativeKernel is not covered.
  if (is_cuda(device) && attribute != hipDeviceAttributeCooperativeLaunch)
    return for_hip::cuda_attribute(device, attribute);
  switch (attribute) {
    case hipDeviceAttributeWarpSize: return cpu_warp_size();
    case hipDeviceAttributeMultiprocessorCount: return device.properties().processors;
    case hipDeviceAttributeIntegrated: return device == Device::cpu() ? 1 : 0;
    default: return known->on_cpu;
  }
}

hipDeviceProp_t properties_of(Device device) {
  const DeviceProperties& own = device.properties();
  hipDeviceProp_t p{.totalGlobalMem = own.memory_bytes};
  std::snprintf(p.name, sizeof(p.name), "%s", own.model.c_str());
  std::snprintf(p.gcnArchName, sizeof(p.gcnArchName), "%s", own.architecture.c_str());
#define HEDDLE_FILL(member, name, number, on_cpu) p.member = attribute_of(device, number);
  HEDDLE_DEVICE_PROPERTIES(HEDDLE_FILL)
  p.sharedMemPerMultiprocessor = p.maxSharedMemoryPerMultiProcessor;
  p.clockInstructionRate = p.clockRate;
  return p;
}

}  // namespace

hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int device) {
  return attempt([&] { given(properties) = properties_of(device_numbered(device)); });
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int device) {
  return attempt([&] { given(value) = attribute_of(device_numbered(device), attribute); });
}
