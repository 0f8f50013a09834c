#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

#include "core/process.hpp"
#include "gpu/runtime.hpp"

namespace heddle::detail::gpu {

/// Whether exit has come so far that HIP's own destructors may have run.
inline constinit std::atomic<bool> has_shut_down{false};

/// One GPU, and its pool of workspace. The members are as in cuda/platform/context.hpp. heddle does not outlast
/// hipDeviceReset, so each GPU has one epoch.
class Context {
 public:
  Context(int index, std::size_t memory_bytes) : index_(index), memory_bytes_(memory_bytes) {}

  /// The program shares this runtime, so the thread's device and capture mode are put back.
  class Scope {
   public:
    explicit Scope(Context& context);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    int own_;
    int previous_ = 0;
    hipStreamCaptureMode capture_mode_ = hipStreamCaptureModeRelaxed;
  };

  template <class F>
  bool await(F f) {
    if (has_shut_down) return true;
    const Scope scope(*this);
    const hipError_t answer = f();
    if (answer == hipErrorNotReady) return tolerate(answer);
    check(answer, "running earlier work");
    return true;
  }

  template <class F>
  void release(std::uint64_t /*epoch*/, F f) noexcept {
    try {
      const Scope scope(*this);
      tolerate(f());
    } catch (...) {  // NOLINT(bugprone-empty-catch)
    }
  }

  [[nodiscard]] std::uint64_t epoch() const { return index_ + 1; }
  void require_epoch(std::uint64_t /*epoch*/) const {}
  [[nodiscard]] bool is_forked() const { return fork_depth_ != fork_depth(); }
  void refuse_if_forked() const;
  [[nodiscard]] hipMemPool_t pool() const { return pool_; }

 private:
  int index_;
  std::size_t memory_bytes_;
  int fork_depth_ = fork_depth();
  std::once_flag opened_;
  hipError_t opening_error_ = hipSuccess;
  hipMemPool_t pool_ = nullptr;
};

}  // namespace heddle::detail::gpu
