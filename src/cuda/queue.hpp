#pragma once

#include "gpu/queue.hpp"

namespace heddle::detail::gpu {

/// A stream that CUDA's graphs can capture.
class CudaQueue final : public StreamQueue {
 public:
  using StreamQueue::StreamQueue;

  void run_on_host(std::function<void()> function) override;
  void begin_capture(int mode) override;
  [[nodiscard]] Graph end_capture() override;
  void launch_graph(const Graph& graph) override;
};

}  // namespace heddle::detail::gpu
