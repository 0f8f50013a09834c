#pragma once

#include "gpu/queue.hpp"

namespace heddle::detail::gpu {

/// A stream that CUDA's graphs can capture.
class CudaQueue final : public StreamQueue {
 public:
  using StreamQueue::StreamQueue;

  [[nodiscard]] NativeStream native(bool exposed) override;
  void run_on_host(std::function<void()> function) override;
  void begin_capture(int mode) override;
  [[nodiscard]] Graph end_capture() override;
  void launch_graph(const Graph& graph) override;

 private:
  void prepare_for_capture();

  std::atomic<bool> is_prepared_{false};
};

}  // namespace heddle::detail::gpu
