#include "cuda/queue.hpp"

#include <tuple>

#include "cuda/executor.hpp"

namespace heddle::detail::cuda {
namespace {

class CudaMarker final : public Marker {
 public:
  /// Made inside a Context::Scope.
  explicit CudaMarker(CudaBackend& backend) : backend_(backend) {
    check(cudaEventCreate(&event_), "creating an event");
  }
  ~CudaMarker() override {
    backend_.context().release([&] { return cudaEventDestroy(event_); });
  }

  [[nodiscard]] cudaEvent_t event() const { return event_; }
  [[nodiscard]] Backend& backend() const override { return backend_; }

  void wait() const override {
    backend_.context().await([&] { return cudaEventSynchronize(event_); });
  }

  [[nodiscard]] bool done() const override {
    return backend_.context().await([&] { return cudaEventQuery(event_); });
  }

  [[nodiscard]] double seconds_since(const Marker& start) const override {
    const Context::Scope scope(backend_.context());
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, dynamic_cast<const CudaMarker&>(start).event_, event_), "timing events");
    return 1e-3 * milliseconds;
  }

 private:
  CudaBackend& backend_;
  cudaEvent_t event_ = nullptr;
};

}  // namespace

CudaQueue::CudaQueue(CudaBackend& backend, Ordering ordering) : backend_(backend), owned_(true) {
  const Context::Scope scope(backend_.context());
  check(cudaStreamCreateWithFlags(&stream_,
                                  ordering == Ordering::independent ? cudaStreamNonBlocking : cudaStreamDefault),
        "creating a stream");
}

CudaQueue::~CudaQueue() {
  if (owned_) backend_.context().release([&] { return cudaStreamDestroy(stream_); });
}

std::string_view CudaQueue::run(const Work& work) {
  const Context::Scope scope(backend_.context());
  const std::lock_guard lock(mutex_);
  CudaExecutor executor(target());
  return work(executor);
}

void CudaQueue::fill(void* to, std::byte value, std::size_t bytes) {
  const Context::Scope scope(backend_.context());
  const std::lock_guard lock(mutex_);
  check(cudaMemsetAsync(to, static_cast<int>(value), bytes, stream_), "filling memory");
}

void CudaQueue::run_on_host(std::function<void()> function) {
  using Function = std::function<void()>;
  auto held = std::make_unique<Function>(std::move(function));
  const auto run_once = [](void* pending) { (*std::unique_ptr<Function>(static_cast<Function*>(pending)))(); };
  const Context::Scope scope(backend_.context());
  const std::lock_guard lock(mutex_);
  check(cudaLaunchHostFunc(stream_, run_once, held.get()), "adding a host function");
  std::ignore = held.release();
}

void* CudaQueue::allocate(std::size_t bytes) {
  const Context::Scope scope(backend_.context());
  const std::lock_guard lock(mutex_);
  return from_pool(target(), bytes);
}

void CudaQueue::deallocate(void* data) {
  const std::lock_guard lock(mutex_);
  backend_.context().await([&] { return cudaFreeAsync(data, stream_); });
}

void CudaQueue::wait() {
  backend_.context().await([&] { return cudaStreamSynchronize(stream_); });
}

bool CudaQueue::done() {
  return backend_.context().await([&] { return cudaStreamQuery(stream_); });
}

std::shared_ptr<const Marker> CudaQueue::record() {
  const Context::Scope scope(backend_.context());
  auto marker = std::make_shared<CudaMarker>(backend_);
  const std::lock_guard lock(mutex_);
  check(cudaEventRecord(marker->event(), stream_), "recording an event");
  return marker;
}

void CudaQueue::start_after(const Marker& marker) {
  const auto* on_gpu = dynamic_cast<const CudaMarker*>(&marker);
  if (on_gpu == nullptr) return marker.wait();
  const Context::Scope scope(backend_.context());
  const std::lock_guard lock(mutex_);
  check(cudaStreamWaitEvent(stream_, on_gpu->event()), "ordering a stream after an event");
}

}  // namespace heddle::detail::cuda
