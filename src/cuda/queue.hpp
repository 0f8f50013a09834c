#pragma once

#include <mutex>

#include "cuda/backend.hpp"

namespace heddle::detail::cuda {

class CudaQueue final : public Queue {
 public:
  /// Creates a CUDA stream and owns it.
  CudaQueue(CudaBackend& backend, Ordering ordering);
  /// Borrows one.
  CudaQueue(CudaBackend& backend, cudaStream_t stream) : backend_(backend), stream_(stream) {}
  ~CudaQueue() override;

  [[nodiscard]] Backend& backend() const override { return backend_; }
  [[nodiscard]] NativeStream native() override { return stream_; }

  std::string_view run(const Work& work) override;
  void fill(void* to, std::byte value, std::size_t bytes) override;
  void run_on_host(std::function<void()> function) override;

  [[nodiscard]] void* allocate(std::size_t bytes) override;
  void deallocate(void* data) override;

  void wait() override;
  [[nodiscard]] bool done() override;
  [[nodiscard]] std::shared_ptr<const Marker> record() override;
  void start_after(const Marker& marker) override;

 private:
  [[nodiscard]] Target target() const { return {backend_.chip(), stream_, backend_.context().pool()}; }

  CudaBackend& backend_;
  cudaStream_t stream_ = nullptr;
  bool owned_ = false;
  std::mutex mutex_;  // Keeps the launches of one call together.
};

}  // namespace heddle::detail::cuda
