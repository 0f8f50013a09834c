#pragma once

#include <mutex>

#include "cuda/backend.hpp"
#include "cuda/completion.hpp"

namespace heddle::detail::cuda {

class CudaQueue final : public GpuQueue {
 public:
  /// Creates a CUDA stream and owns it.
  CudaQueue(CudaBackend& backend, Ordering ordering);
  /// Borrows one.
  CudaQueue(CudaBackend& backend, cudaStream_t stream) : GpuQueue(backend), backend_(backend), stream_(stream) {}
  ~CudaQueue() override;

  [[nodiscard]] NativeStream native(bool exposed) override;

  std::string_view run(const char* routine, const Work& work) override;
  void launch(const Merged& calls) override;
  void fill(void* to, std::byte value, std::size_t bytes) override;
  void run_on_host(std::function<void()> function) override;

  [[nodiscard]] void* allocate(std::size_t bytes) override;
  void deallocate(void* data) override;

  void wait() override;
  [[nodiscard]] bool done() override;
  [[nodiscard]] std::shared_ptr<const Marker> record() override;
  void start_after(const Marker& marker) override;

  void with_lock(const std::function<void()>& f) override;
  [[nodiscard]] bool is_idle() override;

  [[nodiscard]] bool is_per_thread() const override { return stream_ == cudaStreamPerThread; }
  [[nodiscard]] bool is_capturing() override;

  void set_priority(int priority) override;
  void run_cpu_kernel(const char* name, std::span<const std::byte> arguments, std::function<void()> kernel) override;
  void begin_capture(int mode) override;
  [[nodiscard]] Graph end_capture() override;
  void launch_graph(const Graph& graph) override;

 private:
  /// Holds the context and the lock while work is enqueued.
  class Submission;

  void create_stream(int priority);
  void capture_host_function(std::function<void()> function);
  [[nodiscard]] std::uint64_t final_signal() const {
    return exposed_ || backend_.context().is_forked() ? 0 : last_signal_.load();
  }
  [[nodiscard]] bool has_signalled() const {
    const std::uint64_t signal = final_signal();
    return signal != 0 && completion_.reached(signal);
  }
  [[nodiscard]] Target target() const {
    return {backend_.chip(),           stream_,
            backend_.context().pool(), &backend_.graph_memory(),
            &backend_.pool_trimmer(),  backend_.context().epoch()};
  }
  /// Inside a Context::Scope.
  [[nodiscard]] cudaStream_t live_stream() const {
    if (owned_) backend_.context().require_epoch(epoch_);
    return stream_;
  }

  CudaBackend& backend_;
  cudaStream_t stream_ = nullptr;
  bool owned_ = false;
  std::uint64_t epoch_ = 0;  // The context's epoch when the stream was made.
  Ordering ordering_ = Ordering::with_null_stream;
  std::recursive_mutex mutex_;  // Keeps the launches of one call together.

  // Unless the stream is exposed, a small call that follows a wait signals its own completion.
  CompletionFlag completion_;
  std::atomic<bool> exposed_{!owned_};
  std::atomic<bool> just_waited_{false};
  bool is_signaller_ = false;
  // The flag's value after the last enqueued work, or 0 if that does not signal.
  std::atomic<std::uint64_t> last_signal_{0};

  std::atomic<std::uint64_t> submissions_{0};
  std::atomic<std::uint64_t> submissions_waited_for_{0};
  std::atomic<bool> follows_events_{false};  // It has waited for an event since the last check for a graph capture.
};

}  // namespace heddle::detail::cuda
