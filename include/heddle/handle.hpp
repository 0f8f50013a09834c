#pragma once

#include <cstdint>
#include <heddle/export.hpp>
#include <heddle/stream.hpp>
#include <heddle/types.hpp>
#include <memory>

namespace heddle {

/// When a scalar given by address is read. Scalars given as numbers work in both modes.
enum class PointerMode : std::uint8_t {
  host,    ///< By the calling thread, before the call returns.
  device,  ///< By the device, when the call runs: earlier calls on the stream may write it.
};

/// A stream and the settings for calls on it. A handle owns no device memory, and a copy has its own settings.
/// Threads may share one, even while one of them changes it: each call reads the settings once.
class HEDDLE_API Handle {
 public:
  /// A handle on the default device's null stream.
  Handle();
  /// Starts in host pointer mode, and in the math mode that HEDDLE_MATH names.
  explicit Handle(const Stream& stream);

  Handle(const Handle& other);
  Handle& operator=(const Handle& other);
  ~Handle();

  [[nodiscard]] Stream stream() const;
  [[nodiscard]] PointerMode pointer_mode() const;
  [[nodiscard]] Math math() const;

  void set_stream(const Stream& stream);
  void set_pointer_mode(PointerMode mode);
  void set_math(Math math);

 private:
  friend detail::Access;
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace heddle
