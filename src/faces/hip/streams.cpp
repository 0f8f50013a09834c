#include <algorithm>
#include <deque>
#include <map>
#include <mutex>
#include <shared_mutex>

#include "faces/cxx/for_hip.hpp"
#include "faces/hip/capture.hpp"

using namespace heddle;
using namespace heddle::hip;

namespace {

constexpr int least_priority = 1;
constexpr int greatest_priority = -1;

struct OwnStream {
  Stream stream;
  unsigned flags;
  int priority;
};

struct Streams {
  std::shared_mutex mutex;
  std::map<hipStream_t, std::unique_ptr<OwnStream>> by_name;  // A stream that was lately destroyed has none.
  // The CUDA streams of those, which are kept so that no stream of the program's own can take their names.
  std::deque<std::pair<hipStream_t, Stream>> destroyed;
};

// It is never destroyed, so that exit handlers can use it.
Streams& streams() {
  static auto& all = *new Streams;
  return all;
}

[[noreturn]] void fail_for_stream() {
  throw Failure(hipErrorInvalidHandle, "the stream was never created, or is destroyed");
}

// A program's own kernels find CUDA's stream by the same name.
Stream per_thread_stream(Device device) {
  if (is_cuda(device)) return Stream::adopt(hipStreamPerThread, device);
  thread_local std::map<std::string, Stream> by_device;
  return by_device.try_emplace(device.properties().name, device).first->second;
}

OwnStream description_of(hipStream_t stream) {
  const OwnStream plain{stream_of(stream), hipStreamDefault, 0};
  const std::shared_lock lock(streams().mutex);
  const auto found = streams().by_name.find(stream);
  return found != streams().by_name.end() && found->second ? *found->second : plain;
}

}  // namespace

Stream hip::stream_of(hipStream_t stream) {
  if (stream == nullptr || stream == hipStreamLegacy) return Stream::null(current_device());
  if (stream == hipStreamPerThread) return per_thread_stream(current_device());
  {
    const std::shared_lock lock(streams().mutex);
    if (const auto found = streams().by_name.find(stream); found != streams().by_name.end()) {
      if (!found->second) fail_for_stream();
      return found->second->stream;
    }
  }
  if (!is_cuda(current_device())) fail_for_stream();
  return Stream::adopt(stream, current_device());
}

hipError_t hip::launch_cpu_kernel(hipStream_t stream, const char* name, std::span<const std::byte> arguments,
                                  const std::function<void()>& kernel) {
  return attempt([&] {
    if (is_cuda(stream_of(stream).device()))
      warn_of_kernel(std::string(name) +
                     " was built for the CPU, and cannot run on a GPU. Build it with heddle-hipcc --gpu.");
    enqueue(stream, [=](const Stream& on) { for_hip::run_kernel(on, name, arguments, kernel); });
  });
}

hipError_t hipDeviceGetStreamPriorityRange(int* least, int* greatest) {
  if (least != nullptr) *least = least_priority;
  if (greatest != nullptr) *greatest = greatest_priority;
  return hipSuccess;
}

hipError_t hipStreamCreateWithPriority(hipStream_t* stream, unsigned flags, int priority) {
  return attempt([&] {
    hipStream_t& name = given(stream);
    if (flags > hipStreamNonBlocking) throw Failure(hipErrorInvalidValue, "the stream's flags are unknown");
    const Device device = current_device();
    const Ordering ordering = flags == hipStreamNonBlocking ? Ordering::independent : Ordering::with_null_stream;
    priority = std::clamp(priority, greatest_priority, least_priority);
    auto made =
        std::make_unique<OwnStream>(OwnStream{for_hip::new_stream(device, ordering, priority), flags, priority});
    name = is_cuda(device) ? detail::native_name(made->stream) : reinterpret_cast<hipStream_t>(made.get());
    const std::lock_guard lock(streams().mutex);
    streams().by_name[name] = std::move(made);
  });
}

void heddle_hip_program_uses_cuda() { attempt(stop_merging); }

hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned flags) {
  return hipStreamCreateWithPriority(stream, flags, 0);
}
hipError_t hipStreamCreate(hipStream_t* stream) { return hipStreamCreateWithFlags(stream, hipStreamDefault); }

hipError_t hipStreamGetFlags(hipStream_t stream, unsigned* flags) {
  return attempt([&] { given(flags) = description_of(stream).flags; });
}
hipError_t hipStreamGetPriority(hipStream_t stream, int* priority) {
  return attempt([&] { given(priority) = description_of(stream).priority; });
}

hipError_t hipStreamGetDevice(hipStream_t stream, hipDevice_t* device) {
  return attempt([&] { given(device) = number_of(stream_of(stream).device()); });
}

hipError_t hipStreamDestroy(hipStream_t stream) {
  return attempt([&] {
    refuse_in_capture(stream, "the end of its own stream");
    const std::lock_guard lock(streams().mutex);
    auto& by_name = streams().by_name;
    auto& destroyed = streams().destroyed;
    const auto found = by_name.find(stream);
    if (found == by_name.end() || !found->second) fail_for_stream();
    if (!is_cuda(found->second->stream.device())) return void(by_name.erase(found));
    constexpr std::size_t most_kept = 256;
    destroyed.emplace_back(stream, std::exchange(found->second, nullptr)->stream);
    if (destroyed.size() <= most_kept) return;
    by_name.erase(destroyed.front().first);
    destroyed.pop_front();
  });
}

// The null stream waits for every stream that is ordered with it, and on a GPU so does a wait on it.
hipError_t hipStreamSynchronize(hipStream_t stream) {
  return attempt([&] {
    refuse_in_capture(stream, "a wait by the host");
    stream_of(stream).wait();
  });
}
hipError_t hipStreamQuery(hipStream_t stream) {
  return query([&] {
    refuse_in_capture(stream, "a query by the host");
    return stream_of(stream).done();
  });
}

hipError_t hipLaunchHostFunc(hipStream_t stream, hipHostFn_t function, void* data) {
  return attempt(
      [&] { enqueue(stream, [f = &given(function), data](const Stream& on) { on.run_on_host([=] { f(data); }); }); });
}

hipError_t hipStreamAddCallback(hipStream_t stream, hipStreamCallback_t callback, void* data, unsigned /*flags*/) {
  return attempt([&] {
    refuse_in_capture(stream, "a callback; hipLaunchHostFunc adds one that it can");
    stream_of(stream).run_on_host([f = &given(callback), stream, data] { f(stream, hipSuccess, data); });
  });
}
