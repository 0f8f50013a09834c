#include "faces/hip/capture.hpp"

#include <map>
#include <mutex>
#include <vector>

#include "faces/cxx/for_hip.hpp"
#include "faces/flat/object_pool.hpp"

using namespace heddle;
using namespace heddle::hip;

struct hip::Capture {
  hipStream_t origin;
  bool by_cuda;
  bool is_open = true;
  bool is_spoilt = false;
  std::vector<Work> calls;
};

// NOLINTBEGIN(readability-identifier-naming): HIP's names.
struct ihipGraph {
  Device device;
  std::shared_ptr<const std::vector<Work>> calls;
};
struct hipGraphExec : ihipGraph {};
// NOLINTEND(readability-identifier-naming)

namespace {

struct Captures {
  std::mutex mutex;  // It guards each capture too.
  std::map<hipStream_t, std::shared_ptr<Capture>> by_stream;
};

Captures& captures() {
  static auto& all = *new Captures;
  return all;
}

template <class Graph>
Graph& valid(Graph* graph) {
  if (!flat::ObjectPool<Graph>::has(graph)) throw Failure(hipErrorInvalidValue, "the graph is null, or is destroyed");
  return *graph;
}

void close(const std::shared_ptr<Capture>& capture) {
  const std::lock_guard lock(captures().mutex);
  capture->is_open = false;
  std::erase_if(captures().by_stream, [&](const auto& entry) { return entry.second == capture; });
  open_captures = static_cast<int>(captures().by_stream.size());
}

}  // namespace

std::atomic<int> hip::open_captures = 0;

std::shared_ptr<Capture> hip::capture_of(hipStream_t stream) {
  if (open_captures == 0) return nullptr;
  const std::lock_guard lock(captures().mutex);
  const auto found = captures().by_stream.find(stream);
  return found != captures().by_stream.end() ? found->second : nullptr;
}

void hip::join(hipStream_t stream, const std::shared_ptr<Capture>& capture) {
  if (stream == nullptr || stream == hipStreamLegacy || stream == hipStreamPerThread)
    throw Failure(hipErrorStreamCaptureUnsupported, "only a stream from hipStreamCreate can be captured");
  const std::lock_guard lock(captures().mutex);
  if (!capture->is_open) throw Failure(hipErrorInvalidValue, "the event was recorded in a capture that has ended");
  if (captures().by_stream.try_emplace(stream, capture).first->second != capture)
    throw Failure(hipErrorIllegalState, "the stream is in another capture");
  open_captures = static_cast<int>(captures().by_stream.size());
}

bool hip::records_calls(hipStream_t stream) {
  const auto capture = capture_of(stream);
  return capture && !capture->by_cuda;
}

void hip::record(hipStream_t stream, Work work) {
  const std::lock_guard lock(captures().mutex);
  captures().by_stream.at(stream)->calls.push_back(std::move(work));
}

void hip::refuse_in_capture(hipStream_t stream, const char* what) {
  const auto capture = capture_of(stream);
  if (!capture) return;
  const std::lock_guard lock(captures().mutex);
  capture->is_spoilt = true;
  throw Failure(hipErrorStreamCaptureUnsupported, std::string("a graph cannot hold ") + what);
}

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode mode) {
  return attempt([&] {
    if (mode < hipStreamCaptureModeGlobal || mode > hipStreamCaptureModeRelaxed)
      throw Failure(hipErrorInvalidValue, "the capture's mode is unknown");
    const Stream queue = stream_of(stream);
    const auto capture = std::make_shared<Capture>(Capture{stream, is_cuda(queue.device())});
    join(stream, capture);
    if (!capture->by_cuda) return;
    try {
      // Any stream may join the capture, and a merged launch cannot be replayed.
      stop_merging();
      for_hip::begin_capture(queue, mode);
    } catch (...) {
      close(capture);
      throw;
    }
  });
}

// No call of heddle's breaks another thread's capture, so every mode acts as the relaxed one.
hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode* mode) {
  thread_local hipStreamCaptureMode own = hipStreamCaptureModeGlobal;
  return attempt([&] { std::swap(own, given(mode)); });
}

hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t* graph) {
  return attempt([&] {
    given(graph) = nullptr;
    const auto capture = capture_of(stream);
    if (!capture) throw Failure(hipErrorIllegalState, "the stream is not being captured");
    if (capture->origin != stream) throw Failure(hipErrorStreamCaptureUnmatched, "another stream began the capture");
    close(capture);
    const Stream queue = stream_of(stream);
    if (capture->by_cuda) capture->calls.push_back(for_hip::end_capture(queue));
    if (capture->is_spoilt) throw Failure(hipErrorStreamCaptureInvalidated, "a call during the capture was refused");
    *graph = flat::ObjectPool<ihipGraph>::add([&] {
      return ihipGraph{queue.device(), std::make_shared<const std::vector<Work>>(std::move(capture->calls))};
    });
  });
}

hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus* status) {
  return attempt([&] {
    stream_of(stream);
    const auto capture = capture_of(stream);
    const std::lock_guard lock(captures().mutex);
    given(status) = hipStreamCaptureStatusNone;
    if (capture) *status = capture->is_spoilt ? hipStreamCaptureStatusInvalidated : hipStreamCaptureStatusActive;
  });
}

hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t* ready, hipGraph_t graph, unsigned long long /*flags*/) {
  return attempt([&] {
    hipGraphExec_t& slot = given(ready);
    slot = flat::ObjectPool<hipGraphExec>::add([&] { return hipGraphExec{valid(graph)}; });
  });
}

hipError_t hipGraphInstantiate(hipGraphExec_t* ready, hipGraph_t graph, hipGraphNode_t* bad_node, char* log,
                               size_t log_bytes) {
  if (bad_node != nullptr) *bad_node = nullptr;
  if (log != nullptr && log_bytes > 0) *log = '\0';
  return hipGraphInstantiateWithFlags(ready, graph, 0);
}

hipError_t hipGraphLaunch(hipGraphExec_t ready, hipStream_t stream) {
  return attempt([&] {
    if (valid(ready).device != stream_of(stream).device())
      throw Failure(hipErrorInvalidValue, "the graph was captured on another device");
    refuse_in_capture(stream, "the launch of another");
    for (const Work& call : *ready->calls) call(stream_of(stream));
  });
}

hipError_t hipGraphExecDestroy(hipGraphExec_t ready) {
  return attempt([&] { flat::ObjectPool<hipGraphExec>::destroy(&valid(ready)); });
}
hipError_t hipGraphDestroy(hipGraph_t graph) {
  return attempt([&] { flat::ObjectPool<ihipGraph>::destroy(&valid(graph)); });
}
