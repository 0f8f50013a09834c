#include "cuda/queue.hpp"

#include <algorithm>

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

CudaQueue::CudaQueue(CudaBackend& backend) : backend_(backend), owned_(true) {
  const Context::Scope scope(backend_.context());
  check(cudaStreamCreate(&stream_), "creating a stream");
}

CudaQueue::~CudaQueue() {
  if (owned_) backend_.context().release([&] { return cudaStreamDestroy(stream_); });
}

template <class Call>
std::string_view CudaQueue::launch(const Call& call) {
  const Kernel<Call>& kernel = choose(call, backend_.chip());
  const Context::Scope scope(backend_.context());
  const std::lock_guard lock(mutex_);
  kernel.launch(call, Target{backend_.chip(), stream_, backend_.context().pool()});
  return kernel.name;
}

std::string_view CudaQueue::run(const Matmul& call) { return launch(call); }
std::string_view CudaQueue::run(const Map& call) { return launch(call); }

void CudaQueue::run(const Transfer& call) {
  const Context::Scope scope(backend_.context());
  const std::lock_guard lock(mutex_);
  if (call.height > 1 && std::max(call.to_pitch, call.from_pitch) <= backend_.chip().max_pitch) {
    check(cudaMemcpy2DAsync(call.to, call.to_pitch, call.from, call.from_pitch, call.width, call.height,
                            cudaMemcpyDefault, stream_),
          "copying");
    return;
  }
  for (std::size_t index = 0; index < call.height; ++index) {
    const Transfer part = call.run(index);
    check(cudaMemcpyAsync(part.to, part.from, part.width, cudaMemcpyDefault, stream_), "copying");
  }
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
