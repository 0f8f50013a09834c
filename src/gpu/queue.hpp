#pragma once

#include <mutex>

#include "gpu/backend.hpp"
#include "gpu/completion.hpp"

namespace heddle::detail::gpu {

class StreamQueue : public GpuQueue {
 public:
  /// Creates a stream and owns it.
  StreamQueue(RuntimeBackend& backend, Ordering ordering);
  /// Borrows one.
  StreamQueue(RuntimeBackend& backend, api::Stream stream) : GpuQueue(backend), backend_(backend), stream_(stream) {}
  ~StreamQueue() override;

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

  [[nodiscard]] bool is_per_thread() const override { return stream_ == api::per_thread_stream(); }
  [[nodiscard]] bool is_capturing() override;

  void set_priority(int priority) override;
  void run_cpu_kernel(const char* name, std::span<const std::byte> arguments, std::function<void()> kernel) override;

 protected:
  /// Holds the context and the lock while work is enqueued.
  class Submission : NonCopyable {
   public:
    explicit Submission(StreamQueue& queue);
    ~Submission() override { ++queue_.submissions_; }

   private:
    Context::Scope scope_;
    StreamQueue& queue_;
    std::lock_guard<std::recursive_mutex> lock_;
  };

  [[nodiscard]] api::Stream stream() const { return stream_; }
  [[nodiscard]] Context& context() const { return backend_.context(); }
  [[nodiscard]] Target target() const { return backend_.target(stream_); }

 private:
  void create_stream(int priority);
  [[nodiscard]] std::uint64_t final_signal() const {
    return exposed_ || backend_.context().is_forked() ? 0 : last_signal_.load();
  }
  [[nodiscard]] bool has_signalled() const {
    const std::uint64_t signal = final_signal();
    return signal != 0 && completion_.reached(signal);
  }
  /// Inside a Context::Scope.
  [[nodiscard]] api::Stream live_stream() const {
    if (owned_) backend_.context().require_epoch(epoch_);
    return stream_;
  }

  RuntimeBackend& backend_;
  api::Stream stream_ = nullptr;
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

}  // namespace heddle::detail::gpu
