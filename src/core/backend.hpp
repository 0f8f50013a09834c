/// What a device implements. Every member may be called from any thread, and throws heddle::Error.
#pragma once

#include <cstddef>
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

/// The object behind a Stream. Each call joins the order whole, however many steps it takes.
class Queue : public Fixed {
 public:
  [[nodiscard]] virtual Backend& backend() const = 0;
  [[nodiscard]] virtual NativeStream native() = 0;

  /// Each returns the name of the kernel that it chose.
  virtual std::string_view run(const Matmul& call) = 0;
  virtual std::string_view run(const Map& call) = 0;
  virtual void run(const Transfer& call) = 0;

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

  [[nodiscard]] virtual std::shared_ptr<Queue> new_queue() = 0;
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
