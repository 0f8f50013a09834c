#pragma once

#include <exception>
#include <functional>
#include <heddle/device.hpp>
#include <heddle/export.hpp>
#include <memory>
#include <utility>

struct CUstream_st;

namespace heddle {

namespace detail {
class Marker;
class Queue;
}  // namespace detail

/// The same type as cudaStream_t.
using NativeStream = CUstream_st*;

/// A point in a stream's order, made by Stream::record. A default-constructed event is already done.
class HEDDLE_API Event {
 public:
  Event() = default;

  /// Blocks until the calls before this point have finished.
  void wait() const;
  [[nodiscard]] bool done() const;

 private:
  friend detail::Access;
  explicit Event(std::shared_ptr<const detail::Marker> marker) : marker_(std::move(marker)) {}
  std::shared_ptr<const detail::Marker> marker_;
};

/// Waits for two events of one device, and gives the time from the first to the second.
HEDDLE_API double seconds_between(const Event& start, const Event& stop);

/// How a new stream relates to its device's null stream.
enum class Ordering {
  with_null_stream,  ///< Each waits for the other's earlier work.
  independent,
};

/// Calls on one stream behave as if run one after another. Copies of a Stream are the same stream, which lasts until
/// the last copy and the last handle using it are gone. Work still pending then runs to its end.
class HEDDLE_API Stream {
 public:
  /// A new stream on the default device.
  Stream();
  explicit Stream(Device device, Ordering ordering = Ordering::with_null_stream);

  // There is no move, so that no Stream is ever empty.
  Stream(const Stream&) = default;
  Stream& operator=(const Stream&) = default;
  ~Stream() = default;

  /// The device's one shared stream. On a GPU it is CUDA's legacy default stream.
  static Stream null(Device device = Device());
  /// Uses a CUDA stream that the caller owns and keeps alive. Work is on it by the time each call returns.
  static Stream adopt(NativeStream stream, Device device = Device::cuda());

  [[nodiscard]] Device device() const;
  /// The CUDA stream, for launching kernels of your own in order with heddle's. From then on, work is on it by the
  /// time each call returns. Throws unless the device is a real GPU.
  [[nodiscard]] NativeStream native() const;

  /// Blocks until the calls made so far have finished.
  void wait() const;
  [[nodiscard]] bool done() const;

  [[nodiscard]] Event record() const;
  /// Makes later calls on this stream start after `event`. Only a CPU stream blocks the caller for it.
  void start_after(const Event& event) const;

  /// Runs `function` on some host thread, in the stream's order. It must not throw, nor call heddle or CUDA.
  void run_on_host(std::function<void()> function) const;
  /// Calls `function` once the calls made so far have finished: with null, or with their failure. On a GPU that is from
  /// a thread of heddle's, and holds up neither the caller nor the stream. It must not throw, nor wait for long.
  void when_done(std::function<void(std::exception_ptr)> function) const;

  friend bool operator==(const Stream&, const Stream&) = default;

 private:
  friend detail::Access;
  explicit Stream(std::shared_ptr<detail::Queue> queue) : queue_(std::move(queue)) {}
  std::shared_ptr<detail::Queue> queue_;
};

namespace detail {
/// As Stream::native, for a caller that uses it only as a name, so that calls are still merged.
HEDDLE_API NativeStream native_name(const Stream& stream);
}  // namespace detail

}  // namespace heddle
