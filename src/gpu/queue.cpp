#include "gpu/queue.hpp"

#include <tuple>
#include <utility>

#include "core/fail.hpp"
#include "gpu/executor.hpp"
#include "gpu/kernels.hpp"

namespace heddle::detail::gpu {
namespace {

class EventMarker final : public Marker {
 public:
  /// Made inside a Context::Scope.
  explicit EventMarker(RuntimeBackend& backend) : backend_(backend) {
    check(api::event_create(&event_), "creating an event");
  }
  ~EventMarker() override {
    backend_.context().release(epoch_, [&] { return api::event_destroy(event_); });
  }

  /// Inside a Context::Scope.
  [[nodiscard]] api::Event event() const { return backend_.context().require_epoch(epoch_), event_; }
  [[nodiscard]] Backend& backend() const override { return backend_; }

  void wait() const override {
    backend_.context().await([&] { return api::event_synchronize(event()); });
  }

  [[nodiscard]] bool done() const override {
    return backend_.context().await([&] { return api::event_query(event()); });
  }

  [[nodiscard]] double seconds_since(const Marker& start) const override {
    const Context::Scope scope(backend_.context());
    float milliseconds = 0;
    check(api::event_elapsed_time(&milliseconds, dynamic_cast<const EventMarker&>(start).event(), event()),
          "timing events");
    return 1e-3 * milliseconds;
  }

 private:
  RuntimeBackend& backend_;
  std::uint64_t epoch_ = backend_.context().epoch();
  api::Event event_ = nullptr;
};

}  // namespace

StreamQueue::Submission::Submission(StreamQueue& queue) : scope_(queue.context()), queue_(queue), lock_(queue.mutex_) {
  queue.backend_.admit_work(scope_, queue.live_stream(), queue.ordering_);
  queue.last_signal_ = 0;
}

StreamQueue::StreamQueue(RuntimeBackend& backend, Ordering ordering)
    : GpuQueue(backend), backend_(backend), owned_(true), ordering_(ordering) {
  create_stream(0);
}

void StreamQueue::create_stream(int priority) {
  const Context::Scope scope(backend_.context());
  const unsigned flags = ordering_ == Ordering::independent ? api::non_blocking_stream : api::blocking_stream;
  api::Stream made = nullptr;
  check(api::stream_create(&made, flags, priority), "creating a stream");
  if (api::Stream before = std::exchange(stream_, made)) tolerate(api::stream_destroy(before));
  epoch_ = backend_.context().epoch();
}

StreamQueue::~StreamQueue() {
  if (is_signaller_ && !backend_.context().is_forked()) {
    const std::lock_guard lock(backend_.signallers().mutex);
    backend_.signallers().queues.erase(this);
  }
  if (!owned_) return;
  backend_.context().release(epoch_, [&] {
    if (has_signalled()) tolerate(api::stream_synchronize(stream_));
    return api::stream_destroy(stream_);
  });
}

NativeStream StreamQueue::native(bool exposed) {
  if (exposed) exposed_ = true;
  return reinterpret_cast<NativeStream>(stream_);
}

void StreamQueue::launch(const Merged& calls) {
  const Submission submission(*this);
  const bool signals = just_waited_.exchange(false) && platform::signals_completion && calls.count == 1 && !exposed_;
  if (signals && !std::exchange(is_signaller_, true)) {
    const std::lock_guard lock(backend_.signallers().mutex);
    backend_.signallers().queues.insert(this);
  }
  Target where = target();
  if (signals) where.completion = completion_.next();
  where.completion.writes_host = calls.may_write_host;
  gpu::run(calls, where);
  last_signal_ = where.completion.value;
}

std::string_view StreamQueue::run(const char* /*routine*/, const Work& work) {
  const Submission submission(*this);
  StreamExecutor executor(target());
  return executor.described(work(executor));
}

void StreamQueue::fill(void* to, std::byte value, std::size_t bytes) {
  const Submission submission(*this);
  check(api::memset_async(to, static_cast<int>(value), bytes, stream_), "filling memory");
}

void StreamQueue::run_on_host(std::function<void()> function) {
  using Function = std::function<void()>;
  // The count falls when the function is destroyed, whether or not it was ever enqueued.
  ++backend_.host_functions();
  const std::shared_ptr<std::atomic<int>> counted(&backend_.host_functions(),
                                                  [](std::atomic<int>* count) { --*count; });
  auto held = std::make_unique<Function>([function = std::move(function), counted] { function(); });
  const auto run_once = [](void* pending) { (*std::unique_ptr<Function>(static_cast<Function*>(pending)))(); };
  const Submission submission(*this);
  check(api::launch_host_function(stream_, run_once, held.get()), "adding a host function");
  std::ignore = held.release();
}

void* StreamQueue::allocate(std::size_t bytes) {
  const Submission submission(*this);
  return from_pool(target(), bytes);
}

void StreamQueue::deallocate(void* data) {
  backend_.context().await([&] {
    const Submission submission(*this);
    return api::free_async(data, stream_);
  });
}

// A kernel that faults never signals, and the runtime's own wait then reports it.
void StreamQueue::wait() {
  just_waited_ = true;
  const std::uint64_t submissions = submissions_;
  if (const std::uint64_t signal = final_signal(); signal == 0 || !completion_.spin_until(signal)) {
    backend_.context().await([&] { return api::stream_synchronize(live_stream()); });
  }
  submissions_waited_for_ = submissions;
}

void StreamQueue::with_lock(const std::function<void()>& f) {
  backend_.context().refuse_if_forked();
  const std::lock_guard lock(mutex_);
  f();
}

bool StreamQueue::is_idle() {
  // The next call must also follow any work that another client has put on the null stream.
  if (backend_.host_functions() > 0 || (ordering_ != Ordering::independent && backend_.has_other_clients()))
    return false;
  return (!exposed_ && submissions_waited_for_ == submissions_) ||
         backend_.context().await([&] { return api::stream_query(live_stream()); });
}

bool StreamQueue::done() {
  const auto query = [&] { return backend_.context().await([&] { return api::stream_query(live_stream()); }); };
  if (has_signalled() || query()) return true;
  if (stream_ != platform::null_stream()) return false;
  // A query of the null stream covers other streams' kernels too, and the runtime sees one's end only after its flag is
  // set. On a GPU that other processes share, that may be a whole time slice later.
  const std::lock_guard listed(backend_.signallers().mutex);
  for (StreamQueue* other : backend_.signallers().queues) {
    if (const std::unique_lock lock(other->mutex_, std::try_to_lock); lock && other->has_signalled()) {
      backend_.context().release(other->epoch_, [&] { return api::stream_synchronize(other->stream_); });
      other->last_signal_ = 0;
    }
  }
  return query();
}

std::shared_ptr<const Marker> StreamQueue::record() {
  const Submission submission(*this);
  auto marker = std::make_shared<EventMarker>(backend_);
  check(api::event_record(marker->event(), stream_), "recording an event");
  return marker;
}

void StreamQueue::start_after(const Marker& marker) {
  const auto* on_gpu = dynamic_cast<const EventMarker*>(&marker);
  if (on_gpu == nullptr) return marker.wait();
  const Submission submission(*this);
  follows_events_ = true;
  check(api::stream_wait_event(stream_, on_gpu->event(), 0U), "ordering a stream after an event");
}

bool StreamQueue::is_capturing() {
  if (stream_ == platform::null_stream() || (!exposed_ && !follows_events_.exchange(false))) return false;
  const Context::Scope scope(backend_.context());
  api::CaptureStatus status = api::not_capturing;
  check(api::stream_is_capturing(live_stream(), &status), "asking about graph capture");
  if (status != api::not_capturing) exposed_ = true;
  return status != api::not_capturing;
}

void StreamQueue::set_priority(int priority) { create_stream(priority); }

void StreamQueue::run_cpu_kernel(const char* name, std::span<const std::byte> /*arguments*/,
                                 std::function<void()> /*kernel*/) {
  fail(Status::invalid_value, name, " was built for the CPU, so ", backend_.properties().name, " cannot run it");
}

}  // namespace heddle::detail::gpu
