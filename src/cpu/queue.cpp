#include "cpu/queue.hpp"

#include <chrono>
#include <cstring>
#include <mutex>

#include "core/fail.hpp"
#include "core/fork_safe_mutex.hpp"
#include "cpu/kernels.hpp"
#include "kernels/number.hpp"

namespace heddle::detail::cpu {
namespace {

class CpuMarker final : public Marker {
 public:
  explicit CpuMarker(Backend& backend) : backend_(backend) {}

  [[nodiscard]] Backend& backend() const override { return backend_; }
  void wait() const override {}
  [[nodiscard]] bool done() const override { return true; }
  [[nodiscard]] double seconds_since(const Marker& start) const override {
    return std::chrono::duration<double>(time_ - dynamic_cast<const CpuMarker&>(start).time_).count();
  }

 private:
  Backend& backend_;
  std::chrono::steady_clock::time_point time_ = std::chrono::steady_clock::now();
};

// Scalars are read once the call has its turn, since the call before it may write them.
Matmul with_scalars_read(Matmul call) {
  call.alpha = resolved(call.alpha);
  call.beta = resolved(call.beta);
  // Host BLAS libraries disagree on whether an alpha of 0 reads A and B.
  const bool no_product = with_type(call.c.type, [&]<class T>(T) { return equals(value_of<Wide<T>>(call.alpha), 0); });
  if (no_product) call.a.cols = call.b.rows = 0;
  return call;
}

class CpuQueue final : public Queue {
 public:
  explicit CpuQueue(Backend& backend) : backend_(backend) {}

  [[nodiscard]] Backend& backend() const override { return backend_; }
  [[nodiscard]] NativeStream native() override {
    fail(Status::invalid_value, "Stream::native: this stream is on the cpu device, so it has no CUDA stream");
  }

  std::string_view run(const Matmul& pending) override {
    const std::lock_guard lock(mutex_);
    const Matmul call = with_scalars_read(pending);
    if (host_blas_matmul(call)) return "cpu.host-blas";
    if (packed_matmul(call, best_isa())) return "cpu.packed";
    general_matmul(call);
    return "cpu.general";
  }

  std::string_view run(const Map& call) override {
    const std::lock_guard lock(mutex_);
    map(call, best_isa());
    return "cpu.map";
  }

  void run(const Transfer& call) override {
    const std::lock_guard lock(mutex_);
    for (std::size_t index = 0; index < call.height; ++index) {
      const Transfer part = call.run(index);
      std::memmove(part.to, part.from, part.width);
    }
  }

  // Only a call that another thread is running can be unfinished.
  void wait() override { const std::lock_guard lock(mutex_); }
  [[nodiscard]] bool done() override { return std::unique_lock(mutex_, std::try_to_lock).owns_lock(); }

  [[nodiscard]] std::shared_ptr<const Marker> record() override {
    const std::lock_guard lock(mutex_);
    return std::make_shared<CpuMarker>(backend_);
  }

  void start_after(const Marker& marker) override { marker.wait(); }

 private:
  Backend& backend_;
  ForkSafeMutex mutex_;
};

}  // namespace

std::shared_ptr<Queue> make_queue(Backend& backend) { return std::make_shared<CpuQueue>(backend); }

}  // namespace heddle::detail::cpu
