#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

#include "core/process.hpp"
#include "cuda/driver.hpp"

namespace heddle::detail::gpu {

/// One GPU's primary context and workspace pool, opened at first use, and again after the program has reset the GPU.
class Context {
 public:
  Context(int index, std::size_t memory_bytes) : index_(index), memory_bytes_(memory_bytes) {}

  /// Every CUDA call is made inside one of these. It leaves the thread's current context as it found it.
  class Scope {
   public:
    explicit Scope(Context& context);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

    /// The thread's own context, which may be null.
    [[nodiscard]] CUcontext previous() const { return previous_; }

   private:
    CUcontext previous_ = nullptr;
    bool switched_ = false;
    cudaStreamCaptureMode capture_mode_ = cudaStreamCaptureModeRelaxed;
  };

  /// Runs a wait or a query, and returns whether the work is done. After CUDA has shut down at exit, that is always
  /// true.
  template <class F>
  bool await(F f) {
    if (has_shut_down()) return true;
    const Scope scope(*this);
    const cudaError_t answer = f();
    if (answer == cudaErrorNotReady) return false;
    if (answer != cudaErrorCudartUnloading) check(answer, "running earlier work");
    return true;
  }

  /// Destroys a CUDA object that was made in `epoch`. After a reset or a fork, or at exit, it does nothing.
  template <class F>
  void release(std::uint64_t epoch, F f) noexcept {
    try {
      if (!is_in_epoch(epoch)) return;
      const Scope scope(*this);
      if (f() != cudaSuccess) cudaGetLastError();
    } catch (...) {  // NOLINT(bugprone-empty-catch)
    }
  }

  /// Identifies the period between two resets, in which streams, events and memory stay valid. It is current inside a
  /// Scope.
  [[nodiscard]] std::uint64_t epoch() const { return epoch_; }
  [[nodiscard]] bool is_in_epoch(std::uint64_t epoch) const;
  /// Throws if a stream or an event is from before a reset. It is called inside a Scope.
  void require_epoch(std::uint64_t epoch) const;

  /// It is also true before this context is open, since its handle is then unknown.
  [[nodiscard]] bool may_be_another(CUcontext other) const {
    return other != nullptr && (!is_open_ || other != handle_);
  }
  /// If `other` is another context on this GPU, waits for its null stream. cudaMemcpy from pageable memory returns
  /// before the copy is complete, and nothing else orders this context's streams after it.
  void wait_for_null_stream(CUcontext other);

  [[nodiscard]] bool is_forked() const { return fork_depth_ != fork_depth(); }
  void refuse_if_forked() const;

  /// Both are valid inside a Scope.
  [[nodiscard]] CUcontext handle() const { return handle_; }
  [[nodiscard]] cudaMemPool_t pool() const { return pool_; }

 private:
  void open();
  [[nodiscard]] bool has_shut_down() const;

  int index_;
  std::size_t memory_bytes_;
  int fork_depth_ = fork_depth();
  std::mutex opening_;
  std::atomic<bool> is_open_{false};
  std::atomic<std::uint64_t> epoch_{0};
  CUdevice device_ = 0;
  std::atomic<CUcontext> handle_{nullptr};
  cudaMemPool_t pool_ = nullptr;
};

}  // namespace heddle::detail::gpu
