/// What a device implements. Every member may be called from any thread, and throws heddle::Error.
#pragma once

#include <cstddef>
#include <functional>
#include <heddle/device.hpp>
#include <heddle/memory.hpp>
#include <heddle/stream.hpp>
#include <memory>
#include <string_view>

#include "core/call.hpp"

namespace heddle::detail {

/// The base of objects that are shared by address.
class Fixed {
 public:
  Fixed() = default;
  Fixed(const Fixed&) = delete;
  Fixed& operator=(const Fixed&) = delete;
  virtual ~Fixed() = default;
};

/// Where an address lies, as one device sees it.
enum class Place {
  reachable,  ///< The device's kernels can use it.
  pageable,   ///< Ordinary host memory, which they cannot.
  other_gpu,  ///< The memory of a GPU that is not this device.
};

/// The object behind an Event.
class Marker : public Fixed {
 public:
  [[nodiscard]] virtual Backend& backend() const = 0;
  virtual void wait() const = 0;
  [[nodiscard]] virtual bool done() const = 0;
  /// Both markers are done, and belong to one backend.
  [[nodiscard]] virtual double seconds_since(const Marker& start) const = 0;
};

/// A device, for the length of one call's turn on a queue.
class Executor : public Fixed {
 public:
  /// Returns the name of the kernel that it chose.
  virtual std::string_view run(const Step& step) = 0;

  /// Device memory that lasts until the call's steps have run. A call may ask once, before it writes anything.
  [[nodiscard]] virtual void* scratch(Index bytes) = 0;
  /// Sets aside enough that no later product in this call, of up to this depth, can fail for lack of workspace.
  virtual void reserve_for_products(Type type, Index k) = 0;
};

/// What a call does with its turn. It returns the name of its main kernel.
using Work = std::function<std::string_view(Executor&)>;

/// The object behind a Stream. Each call joins the order whole, however many steps it takes.
class Queue : public Fixed {
 public:
  [[nodiscard]] virtual Backend& backend() const = 0;
  [[nodiscard]] virtual NativeStream native() = 0;

  virtual std::string_view run(const Work& work) = 0;
  virtual void fill(void* to, std::byte value, std::size_t bytes) = 0;
  virtual void run_on_host(std::function<void()> function) = 0;

  /// Device memory, in this queue's order. It is null if there is not enough.
  [[nodiscard]] virtual void* allocate(std::size_t bytes) = 0;
  virtual void deallocate(void* data) = 0;

  virtual void wait() = 0;
  [[nodiscard]] virtual bool done() = 0;
  [[nodiscard]] virtual std::shared_ptr<const Marker> record() = 0;
  virtual void start_after(const Marker& marker) = 0;
};

/// The object behind a Device. It is never destroyed.
class Backend : public Fixed {
 public:
  [[nodiscard]] virtual const DeviceProperties& properties() const = 0;
  [[nodiscard]] virtual std::size_t free_bytes() = 0;
  virtual void wait() = 0;

  [[nodiscard]] virtual std::shared_ptr<Queue> new_queue(Ordering ordering) = 0;
  [[nodiscard]] virtual std::shared_ptr<Queue> null_queue() = 0;
  [[nodiscard]] virtual std::shared_ptr<Queue> adopt(NativeStream stream) = 0;

  /// Null if there is not enough memory.
  [[nodiscard]] virtual void* allocate(std::size_t bytes, Memory kind) = 0;
  /// Waits for pending work first.
  virtual void deallocate(void* data, Memory kind) = 0;
  /// Classifies an address that heddle did not allocate.
  [[nodiscard]] virtual Place place_of(const void* data) = 0;
};

}  // namespace heddle::detail
