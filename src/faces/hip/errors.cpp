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

hipError_t heddle_hip_report(hipError_t error, const char* cause) { return heddle::hip::report(error, cause); }

hipError_t hipGetLastError() { return std::exchange(pending, hipSuccess); }
hipError_t hipPeekAtLastError() { return pending; }

const char* hipGetErrorName(hipError_t error) {
#define HEDDLE_NAME(name, number) \
  case number: return "hipError" #name;
  switch (error) {
    HEDDLE_HIP_ERRORS(HEDDLE_NAME)
    default: return error == hipSuccess ? "hipSuccess" : "hipErrorUnknown";
  }
#undef HEDDLE_NAME
}

const char* hipGetErrorString(hipError_t error) {
  return error != hipSuccess && error == described ? description.data() : hipGetErrorName(error);
}
