#pragma once

#include <mutex>

#include "cuda/backend.hpp"

namespace heddle::detail::cuda {

class CudaQueue final : public Queue {
 public:
  /// Creates a CUDA stream and owns it.
  explicit CudaQueue(CudaBackend& backend);
  /// Borrows one.
  CudaQueue(CudaBackend& backend, cudaStream_t stream) : backend_(backend), stream_(stream) {}
  ~CudaQueue() override;

  [[nodiscard]] Backend& backend() const override { return backend_; }
  [[nodiscard]] NativeStream native() override { return stream_; }

  std::string_view run(const Matmul& call) override;
  std::string_view run(const Map& call) override;
  void run(const Transfer& call) override;

  void wait() override;
  [[nodiscard]] bool done() override;
  [[nodiscard]] std::shared_ptr<const Marker> record() override;
  void start_after(const Marker& marker) override;

 private:
  template <class Call>
  std::string_view launch(const Call& call);

  CudaBackend& backend_;
  cudaStream_t stream_ = nullptr;
  bool owned_ = false;
  std::mutex mutex_;  // Keeps the launches of one call together.
};

}  // namespace heddle::detail::cuda
