#include <cstdio>
#include <limits>
#include <optional>

#include "faces/hip/state.hpp"

using namespace heddle;
using namespace heddle::hip;

namespace {

thread_local std::optional<Device> chosen;

int device_count() { return is_cuda(Device()) ? devices().back().properties().index + 1 : 1; }

hipDeviceProp_t properties_of(Device device) {
  const DeviceProperties& own = device.properties();
  // These limits are the same on every GPU from sm_80 on.
  hipDeviceProp_t p{.totalGlobalMem = own.memory_bytes,
                    .sharedMemPerBlock = 48 << 10,
                    .warpSize = 32,
                    .maxThreadsPerBlock = 1024,
                    .maxThreadsDim = {1024, 1024, 64},
                    .maxGridSize = {std::numeric_limits<int>::max(), 65535, 65535},
                    .multiProcessorCount = own.processors,
                    .computeMode = hipComputeModeDefault,
                    .integrated = own.kind == DeviceKind::cpu ? 1 : 0,
                    .canMapHostMemory = 1,
                    .concurrentKernels = 1,
                    .managedMemory = 1};
  std::snprintf(p.name, sizeof(p.name), "%s", own.model.c_str());
  std::snprintf(p.gcnArchName, sizeof(p.gcnArchName), "%s", own.architecture.c_str());
  if (own.kind == DeviceKind::cuda) {
    const int capability = std::stoi(own.architecture.substr(std::string_view("sm_").size()));
    p.major = capability / 10;
    p.minor = capability % 10;
  }
  return p;
}

int attribute_of(const hipDeviceProp_t& p, hipDeviceAttribute_t attribute) {
  switch (attribute) {
    case hipDeviceAttributeComputeMode: return p.computeMode;
    case hipDeviceAttributeComputeCapabilityMajor: return p.major;
    case hipDeviceAttributeComputeCapabilityMinor: return p.minor;
    case hipDeviceAttributeManagedMemory: return p.managedMemory;
    case hipDeviceAttributeMaxThreadsPerBlock: return p.maxThreadsPerBlock;
    case hipDeviceAttributeMaxSharedMemoryPerBlock: return static_cast<int>(p.sharedMemPerBlock);
    case hipDeviceAttributeMultiprocessorCount: return p.multiProcessorCount;
    case hipDeviceAttributeWarpSize: return p.warpSize;
  }
  throw Failure(hipErrorInvalidValue, "there is no attribute " + std::to_string(attribute));
}

}  // namespace

Device hip::current_device() { return chosen ? *chosen : Device(); }

Device hip::device_numbered(int index) {
  if (index < 0 || index >= device_count()) {
    throw Failure(hipErrorInvalidDevice,
                  "there is no device " + std::to_string(index) + "; there are " + std::to_string(device_count()));
  }
  return is_cuda(Device()) ? Device::cuda(index) : Device();
}

hipError_t hipInit(unsigned /*flags*/) { return attempt(current_device); }

hipError_t hipGetDeviceCount(int* count) {
  return attempt([&] { given(count) = device_count(); });
}
hipError_t hipGetDevice(int* device) {
  return attempt([&] { given(device) = is_cuda(current_device()) ? current_device().properties().index : 0; });
}
hipError_t hipSetDevice(int device) {
  return attempt([&] { chosen = device_numbered(device); });
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int device) {
  return attempt([&] { given(properties) = properties_of(device_numbered(device)); });
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int device) {
  return attempt([&] { given(value) = attribute_of(properties_of(device_numbered(device)), attribute); });
}

hipError_t hipDeviceSynchronize() {
  return attempt([] { current_device().wait(); });
}
hipError_t hipDeviceReset() { return hipDeviceSynchronize(); }
