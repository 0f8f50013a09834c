/// What the HIP functions share: the thread's device and last error, and the streams.
#pragma once

#include <hip/hip_runtime_api.h>

#include <heddle/heddle.hpp>

#include "faces/flat/catching.hpp"

namespace heddle::hip {

/// An error that has a HIP code of its own.
class Failure : public std::runtime_error {
 public:
  Failure(hipError_t code, const std::string& message) : std::runtime_error(message), code_(code) {}
  [[nodiscard]] hipError_t code() const { return code_; }

 private:
  hipError_t code_;
};

/// Records the thread's last error, and returns it.
hipError_t report(hipError_t code, const char* message);
hipError_t report(Status status, const char* message);

template <class F>
hipError_t attempt(F f) {
  hipError_t own = hipSuccess;
  const hipError_t other = flat::catching(
      [&] {
        try {
          f();
        } catch (const Failure& failure) {
          own = report(failure.code(), failure.what());
        }
      },
      [](Status status, const char* message) { return report(status, message); });
  return own != hipSuccess ? own : other;
}

/// "Not ready" is an answer, and so is not kept as the last error.
template <class F>
hipError_t query(F is_done) {
  bool done = true;
  const hipError_t error = attempt([&] { done = is_done(); });
  return done ? error : hipErrorNotReady;
}

template <class T>
T& given(T* pointer) {
  if (pointer == nullptr) throw Failure(hipErrorInvalidValue, "an argument is a null pointer");
  return *pointer;
}

inline bool is_cuda(Device device) { return device.properties().kind == DeviceKind::cuda; }

Device current_device();
/// HIP's devices are the GPUs; or, if heddle's default device is not one, that alone. HIP_VISIBLE_DEVICES picks from
/// them.
Device device_numbered(int index);
int number_of(Device device);

/// The lanes in a warp, on a device that is no GPU.
int cpu_warp_size();
/// For a kernel that was built for another kind of device: says so once on stderr, and throws.
[[noreturn]] void warn_of_kernel(const std::string& cause);
/// `kernel` keeps `arguments` alive.
HEDDLE_API hipError_t launch_cpu_kernel(hipStream_t stream, const char* name, std::span<const std::byte> arguments,
                                        const std::function<void()>& kernel);

/// It comes before any memory is freed.
void leave_pool(void* data);

/// Null is the current device's null stream. On a GPU, a stream that HIP did not make is taken to be CUDA's.
Stream stream_of(hipStream_t stream);

}  // namespace heddle::hip
