#include <array>
#include <cstdio>
#include <utility>

#include "faces/hip/state.hpp"

namespace {

thread_local hipError_t pending = hipSuccess;
thread_local hipError_t described = hipSuccess;
thread_local std::array<char, 512> description{};

}  // namespace

hipError_t heddle::hip::report(hipError_t code, const char* message) {
  std::snprintf(description.data(), description.size(), "%s: %s", hipGetErrorName(code), message);
  return pending = described = code;
}

hipError_t heddle::hip::report(Status status, const char* message) {
  switch (status) {
    case Status::out_of_memory: return report(hipErrorOutOfMemory, message);
    case Status::no_device: return report(hipErrorNoDevice, message);
    case Status::device_failure: return report(hipErrorLaunchFailure, message);
    default: return report(hipErrorInvalidValue, message);
  }
}

hipError_t hipGetLastError() { return std::exchange(pending, hipSuccess); }
hipError_t hipPeekAtLastError() { return pending; }

const char* hipGetErrorName(hipError_t error) {
#define HEDDLE_NAME(code) \
  case code: return #code
  switch (error) {
    HEDDLE_NAME(hipSuccess);
    HEDDLE_NAME(hipErrorInvalidValue);
    HEDDLE_NAME(hipErrorOutOfMemory);
    HEDDLE_NAME(hipErrorNotInitialized);
    HEDDLE_NAME(hipErrorInvalidConfiguration);
    HEDDLE_NAME(hipErrorInvalidPitchValue);
    HEDDLE_NAME(hipErrorInvalidDevicePointer);
    HEDDLE_NAME(hipErrorInvalidMemcpyDirection);
    HEDDLE_NAME(hipErrorInsufficientDriver);
    HEDDLE_NAME(hipErrorNoDevice);
    HEDDLE_NAME(hipErrorInvalidDevice);
    HEDDLE_NAME(hipErrorNoBinaryForGpu);
    HEDDLE_NAME(hipErrorInvalidHandle);
    HEDDLE_NAME(hipErrorNotReady);
    HEDDLE_NAME(hipErrorIllegalAddress);
    HEDDLE_NAME(hipErrorLaunchOutOfResources);
    HEDDLE_NAME(hipErrorLaunchFailure);
    HEDDLE_NAME(hipErrorNotSupported);
    default: return "hipErrorUnknown";
  }
#undef HEDDLE_NAME
}

const char* hipGetErrorString(hipError_t error) {
  return error != hipSuccess && error == described ? description.data() : hipGetErrorName(error);
}
