#include <mutex>

#include "faces/flat/object_pool.hpp"
#include "faces/hip/capture.hpp"

using namespace heddle;
using namespace heddle::hip;

// Unlike heddle's events, HIP's are recorded again and again.
struct ihipEvent_t {  // NOLINT(readability-identifier-naming)
  std::mutex mutex;
  Event latest;
  bool recorded = false;
  std::shared_ptr<Capture> capture;  // If it was last recorded in one.
};

namespace {

using Events = flat::ObjectPool<ihipEvent_t>;

ihipEvent_t& valid(hipEvent_t event) {
  if (!Events::has(event)) throw Failure(hipErrorInvalidHandle, "the event is null, or is destroyed");
  return *event;
}

Event latest_of(hipEvent_t event, bool must_be_recorded = false) {
  const std::lock_guard lock(valid(event).mutex);
  if (must_be_recorded && !event->recorded) throw Failure(hipErrorInvalidHandle, "the event was never recorded");
  if (event->capture) throw Failure(hipErrorStreamCaptureUnsupported, "the event was recorded in a capture");
  return event->latest;
}

}  // namespace

hipError_t hipEventCreate(hipEvent_t* event) {
  return attempt([&] {
    hipEvent_t& slot = given(event);
    slot = Events::add([] { return ihipEvent_t(); });
  });
}

hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned /*flags*/) { return hipEventCreate(event); }
hipError_t hipEventDestroy(hipEvent_t event) {
  return attempt([&] { Events::destroy(&valid(event)); });
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
  return attempt([&] {
    const std::lock_guard lock(valid(event).mutex);
    event->capture = capture_of(stream);
    event->latest = is_recorded(stream) ? Event() : stream_of(stream).record();
    event->recorded = true;
  });
}

hipError_t hipEventSynchronize(hipEvent_t event) {
  return attempt([&] { latest_of(event).wait(); });
}
hipError_t hipEventQuery(hipEvent_t event) {
  return query([&] { return latest_of(event).done(); });
}

hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t start, hipEvent_t stop) {
  return query([&] {
    const Event first = latest_of(start, true);
    const Event last = latest_of(stop, true);
    if (!first.done() || !last.done()) return false;
    given(milliseconds) = static_cast<float>(1e3 * seconds_between(first, last));
    return true;
  });
}

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned /*flags*/) {
  return attempt([&] {
    std::unique_lock lock(valid(event).mutex);
    const auto [latest, capture] = std::pair(event->latest, event->capture);
    lock.unlock();
    const Stream queue = stream_of(stream);
    capture ? join(stream, capture) : refuse_in_capture(stream, "a wait for an event from outside it");
    queue.start_after(latest);
  });
}
