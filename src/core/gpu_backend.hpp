/// What a GPU, real or simulated, adds to the device interface. The merging layer, the tiler and HIP's face use it.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/backend.hpp"

namespace heddle::detail {

class GpuQueue;

class GpuBackend : public Backend {
 public:
  [[nodiscard]] virtual std::shared_ptr<GpuQueue> new_gpu_queue(Ordering ordering) = 0;
  [[nodiscard]] virtual std::shared_ptr<GpuQueue> null_gpu_queue() = 0;
  /// Wraps a stream that the program owns.
  [[nodiscard]] virtual std::shared_ptr<GpuQueue> adopt(NativeStream stream) = 0;
  [[nodiscard]] std::shared_ptr<Queue> new_queue(Ordering ordering) final;
  [[nodiscard]] std::shared_ptr<Queue> null_queue() final;

  /// As space_of, for an operand that a call is about to use. It also waits for the copies that another context has
  /// started into that memory.
  [[nodiscard]] virtual MemorySpace prepare_operand(const void* data) { return space_of(data); }
  /// Implements heddle::follow_owner_of.
  [[nodiscard]] virtual bool follow_owner_of(const void* /*data*/) { return false; }
  /// Pins host memory, and returns whether it could.
  virtual bool pin(void* data, std::size_t bytes) = 0;
  virtual void unpin(void* data) = 0;
  /// One of CUDA's numbered attributes.
  [[nodiscard]] virtual int attribute(int /*number*/) const { return 0; }

  /// Changes whenever the program resets the device, which frees all its memory.
  [[nodiscard]] virtual std::uint64_t epoch() { return 0; }
  /// Whether the GPU admits only one process at a time.
  [[nodiscard]] virtual bool is_exclusive() const { return false; }
  /// Whether code other than heddle's could wait for this GPU's streams, or enqueue work beside them.
  [[nodiscard]] virtual bool has_other_clients() const { return false; }
  /// Enough workspace for any product with this k.
  [[nodiscard]] virtual Index min_workspace(Type /*type*/, Index /*k*/) const { return 0; }

 protected:
  using Backend::Backend;
};

class GpuQueue : public Queue {
 public:
  [[nodiscard]] GpuBackend& gpu() const { return static_cast<GpuBackend&>(backend()); }

  /// The CUDA stream. Once it is `exposed`, the program may enqueue work there that heddle does not know of.
  [[nodiscard]] virtual NativeStream native(bool exposed) = 0;
  /// Enqueues small calls as one kernel.
  virtual void launch(const Merged& calls) = 0;
  /// Runs f, and keeps other threads from enqueueing until it returns. f itself may enqueue.
  virtual void with_lock(const std::function<void()>& f) = 0;

  /// True if all the work that the next call must follow has finished. A false result may be stale.
  [[nodiscard]] virtual bool is_idle() { return false; }
  /// Whether a CUDA graph is capturing the stream.
  [[nodiscard]] virtual bool is_capturing() { return false; }
  /// Whether it stands for a different stream in each thread, as cudaStreamPerThread does.
  [[nodiscard]] virtual bool is_per_thread() const { return false; }

  /// It may be called only before any work is enqueued.
  virtual void set_priority(int /*priority*/) {}
  /// Enqueues a kernel that was built for the CPU, which only a simulated GPU can run.
  virtual void run_cpu_kernel(const char* name, std::span<const std::byte> arguments, std::function<void()> kernel) = 0;
  /// CUDA's stream capture, which only a real GPU has. The graph is ready to launch.
  using Graph = std::shared_ptr<void>;
  virtual void begin_capture(int /*mode*/) {}
  [[nodiscard]] virtual Graph end_capture() { return nullptr; }
  virtual void launch_graph(const Graph& /*graph*/) {
    throw Error(Status::invalid_value, "the graph is of a real GPU");
  }

 protected:
  explicit GpuQueue(GpuBackend& gpu) : Queue(gpu) {}
};

struct Gpu {
  GpuBackend* backend = nullptr;  ///< Null if the GPU is unusable.
  std::string problem;            ///< The reason, if it is unusable.
};

struct Discovery {
  std::vector<Gpu> gpus;  ///< By the runtime's numbering.
  std::string problem;    ///< Why there are none.
  bool hidden = false;    ///< There are none because the user hid them.
};

inline std::shared_ptr<Queue> GpuBackend::new_queue(Ordering ordering) { return new_gpu_queue(ordering); }
inline std::shared_ptr<Queue> GpuBackend::null_queue() { return null_gpu_queue(); }

}  // namespace heddle::detail
