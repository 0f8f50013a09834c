#include "cuda/queue.hpp"

#include <tuple>
#include <utility>

#include "core/fail.hpp"
#include "cuda/executor.hpp"
#include "cuda/kernels.hpp"

namespace heddle::detail::cuda {
namespace {

class CudaMarker final : public Marker {
 public:
  /// Made inside a Context::Scope.
  explicit CudaMarker(CudaBackend& backend) : backend_(backend) {
    check(cudaEventCreate(&event_), "creating an event");
  }
  ~CudaMarker() override {
    backend_.context().release(epoch_, [&] { return cudaEventDestroy(event_); });
  }

  /// Inside a Context::Scope.
  [[nodiscard]] cudaEvent_t event() const { return backend_.context().require_epoch(epoch_), event_; }
  [[nodiscard]] Backend& backend() const override { return backend_; }

  void wait() const override {
    backend_.context().await([&] { return cudaEventSynchronize(event()); });
  }

  [[nodiscard]] bool done() const override {
    return backend_.context().await([&] { return cudaEventQuery(event()); });
  }

  [[nodiscard]] double seconds_since(const Marker& start) const override {
    const Context::Scope scope(backend_.context());
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, dynamic_cast<const CudaMarker&>(start).event(), event()),
          "timing events");
    return 1e-3 * milliseconds;
  }

 private:
  CudaBackend& backend_;
  std::uint64_t epoch_ = backend_.context().epoch();
  cudaEvent_t event_ = nullptr;
};

}  // namespace

class CudaQueue::Submission : NonCopyable {
 public:
  explicit Submission(CudaQueue& queue) : scope_(queue.backend_.context()), queue_(queue), lock_(queue.mutex_) {
    static_cast<void>(queue.live_stream());
    if (queue.ordering_ != Ordering::independent) queue.backend_.wait_for_other_contexts(scope_.previous());
    queue.backend_.wait_for_openmp();
    queue.last_signal_ = 0;
  }
  ~Submission() override { ++queue_.submissions_; }

 private:
  Context::Scope scope_;
  CudaQueue& queue_;
  std::lock_guard<std::recursive_mutex> lock_;
};

CudaQueue::CudaQueue(CudaBackend& backend, Ordering ordering)
    : GpuQueue(backend), backend_(backend), owned_(true), ordering_(ordering) {
  create_stream(0);
}

void CudaQueue::create_stream(int priority) {
  const Context::Scope scope(backend_.context());
  const unsigned flags = ordering_ == Ordering::independent ? cudaStreamNonBlocking : cudaStreamDefault;
  cudaStream_t made = nullptr;
  check(cudaStreamCreateWithPriority(&made, flags, priority), "creating a stream");
  if (cudaStream_t before = std::exchange(stream_, made)) cudaStreamDestroy(before);
  epoch_ = backend_.context().epoch();
}

CudaQueue::~CudaQueue() {
  if (is_signaller_ && !backend_.context().is_forked()) {
    const std::lock_guard lock(backend_.signallers().mutex);
    backend_.signallers().queues.erase(this);
  }
  if (!owned_) return;
  backend_.context().release(epoch_, [&] {
    if (has_signalled()) cudaStreamSynchronize(stream_);
    return cudaStreamDestroy(stream_);
  });
}

NativeStream CudaQueue::native(bool exposed) {
  if (exposed) exposed_ = true;
  return stream_;
}

void CudaQueue::launch(const Merged& calls) {
  const Submission submission(*this);
  const bool signals = just_waited_.exchange(false) && calls.count == 1 && !exposed_;
  if (signals && !std::exchange(is_signaller_, true)) {
    const std::lock_guard lock(backend_.signallers().mutex);
    backend_.signallers().queues.insert(this);
  }
  Target where = target();
  if (signals) where.completion = completion_.next();
  where.completion.writes_host = calls.may_write_host;
  cuda::run(calls, where);
  last_signal_ = where.completion.value;
}

std::string_view CudaQueue::run(const char* /*routine*/, const Work& work) {
  const Submission submission(*this);
  CudaExecutor executor(target());
  return executor.described(work(executor));
}

void CudaQueue::fill(void* to, std::byte value, std::size_t bytes) {
  const Submission submission(*this);
  check(cudaMemsetAsync(to, static_cast<int>(value), bytes, stream_), "filling memory");
}

void CudaQueue::run_on_host(std::function<void()> function) {
  using Function = std::function<void()>;
  if (is_capturing()) return capture_host_function(std::move(function));
  // The count falls when the function is destroyed, whether or not it was ever enqueued.
  ++backend_.host_functions();
  const std::shared_ptr<std::atomic<int>> counted(&backend_.host_functions(),
                                                  [](std::atomic<int>* count) { --*count; });
  auto held = std::make_unique<Function>([function = std::move(function), counted] { function(); });
  const auto run_once = [](void* pending) { (*std::unique_ptr<Function>(static_cast<Function*>(pending)))(); };
  const Submission submission(*this);
  check(cudaLaunchHostFunc(stream_, run_once, held.get()), "adding a host function");
  std::ignore = held.release();
}

// The graph may run it many times, and owns it.
void CudaQueue::capture_host_function(std::function<void()> function) {
  using Function = std::function<void()>;
  constexpr const char* doing = "adding a host function to a graph";
  const Submission submission(*this);
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  cudaGraph_t graph = nullptr;
  check(cudaStreamGetCaptureInfo(stream_, &status, nullptr, &graph), doing);
  auto held = std::make_unique<Function>(std::move(function));
  cudaUserObject_t owner = nullptr;
  const auto destroy = [](void* given) { delete static_cast<Function*>(given); };
  check(cudaUserObjectCreate(&owner, held.get(), destroy, 1, cudaUserObjectNoDestructorSync), doing);
  Function* kept = held.release();
  const cudaError_t error = cudaGraphRetainUserObject(graph, owner);
  cudaUserObjectRelease(owner);
  check(error, doing);
  check(cudaLaunchHostFunc(stream_, [](void* given) { (*static_cast<Function*>(given))(); }, kept), doing);
}

void* CudaQueue::allocate(std::size_t bytes) {
  const Submission submission(*this);
  return from_pool(target(), bytes);
}

void CudaQueue::deallocate(void* data) {
  backend_.context().await([&] {
    const Submission submission(*this);
    return cudaFreeAsync(data, stream_);
  });
}

// A kernel that faults never signals, and CUDA's own wait then reports it.
void CudaQueue::wait() {
  just_waited_ = true;
  const std::uint64_t submissions = submissions_;
  if (const std::uint64_t signal = final_signal(); signal == 0 || !completion_.spin_until(signal)) {
    backend_.context().await([&] { return cudaStreamSynchronize(live_stream()); });
  }
  submissions_waited_for_ = submissions;
}

void CudaQueue::with_lock(const std::function<void()>& f) {
  backend_.context().refuse_if_forked();
  const std::lock_guard lock(mutex_);
  f();
}

bool CudaQueue::is_idle() {
  // The next call must also follow any work that another client has put on the null stream.
  if (backend_.host_functions() > 0 || (ordering_ != Ordering::independent && backend_.has_other_clients()))
    return false;
  return (!exposed_ && submissions_waited_for_ == submissions_) ||
         backend_.context().await([&] { return cudaStreamQuery(live_stream()); });
}

bool CudaQueue::done() {
  const auto query = [&] { return backend_.context().await([&] { return cudaStreamQuery(live_stream()); }); };
  if (has_signalled() || query()) return true;
  if (stream_ != cudaStreamLegacy) return false;
  // A query of the null stream covers other streams' kernels too, and CUDA sees one's end only after its flag is set.
  // On a GPU that other processes share, that may be a whole time slice later.
  const std::lock_guard listed(backend_.signallers().mutex);
  for (CudaQueue* other : backend_.signallers().queues) {
    if (const std::unique_lock lock(other->mutex_, std::try_to_lock); lock && other->has_signalled()) {
      backend_.context().release(other->epoch_, [&] { return cudaStreamSynchronize(other->stream_); });
      other->last_signal_ = 0;
    }
  }
  return query();
}

std::shared_ptr<const Marker> CudaQueue::record() {
  const Submission submission(*this);
  auto marker = std::make_shared<CudaMarker>(backend_);
  check(cudaEventRecord(marker->event(), stream_), "recording an event");
  return marker;
}

void CudaQueue::start_after(const Marker& marker) {
  const auto* on_gpu = dynamic_cast<const CudaMarker*>(&marker);
  if (on_gpu == nullptr) return marker.wait();
  const Submission submission(*this);
  follows_events_ = true;
  check(cudaStreamWaitEvent(stream_, on_gpu->event()), "ordering a stream after an event");
}

bool CudaQueue::is_capturing() {
  if (stream_ == cudaStreamLegacy || (!exposed_ && !follows_events_.exchange(false))) return false;
  const Context::Scope scope(backend_.context());
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  check(cudaStreamIsCapturing(live_stream(), &status), "asking about graph capture");
  if (status != cudaStreamCaptureStatusNone) exposed_ = true;
  return status != cudaStreamCaptureStatusNone;
}

void CudaQueue::set_priority(int priority) { create_stream(priority); }

void CudaQueue::run_cpu_kernel(const char* name, std::span<const std::byte> /*arguments*/,
                               std::function<void()> /*kernel*/) {
  fail(Status::invalid_value, name, " was built for the CPU, so ", backend_.properties().name, " cannot run it");
}

void CudaQueue::begin_capture(int mode) {
  const Submission submission(*this);
  check(cudaStreamBeginCapture(stream_, static_cast<cudaStreamCaptureMode>(mode)), "beginning a capture");
}

GpuQueue::Graph CudaQueue::end_capture() {
  Context& context = backend_.context();
  const Context::Scope scope(context);
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t ready = nullptr;
  cudaError_t error = cudaStreamEndCapture(stream_, &graph);
  if (error == cudaSuccess) error = cudaGraphInstantiate(&ready, graph);
  if (graph != nullptr) cudaGraphDestroy(graph);
  check(error, "ending a capture");
  return {ready, [&context, epoch = context.epoch()](cudaGraphExec_t own) {
            context.release(epoch, [&] { return cudaGraphExecDestroy(own); });
          }};
}

void CudaQueue::launch_graph(const Graph& graph) {
  const Submission submission(*this);
  check(cudaGraphLaunch(static_cast<cudaGraphExec_t>(graph.get()), stream_), "launching a graph");
}

}  // namespace heddle::detail::cuda
