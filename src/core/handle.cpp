#include <mutex>
#include <utility>

#include "core/access.hpp"
#include "core/fail.hpp"
#include "core/fork_safe_mutex.hpp"

namespace heddle {

using detail::Access;
using detail::Settings;

struct Handle::State {
  explicit State(Settings initial) : settings(std::move(initial)) {}

  // The old value dies outside the lock, since it may be the last owner of a stream.
  template <class T>
  void replace(T& setting, T value) {
    const std::lock_guard lock(mutex);
    std::swap(setting, value);
  }

  detail::ForkSafeMutex mutex;
  Settings settings;
};

Settings Access::settings(const Handle& handle) {
  const std::lock_guard lock(handle.state_->mutex);
  return handle.state_->settings;
}

Handle::Handle(const Stream& stream) {
  static const Math default_math = detail::from_environment("HEDDLE_MATH", "auto", math_named);
  state_ = std::make_unique<State>(Settings{Access::queue(stream), PointerMode::host, default_math});
}

Handle::Handle(const Handle& other) : state_(std::make_unique<State>(Access::settings(other))) {}

Handle& Handle::operator=(const Handle& other) {
  if (this != &other) state_->replace(state_->settings, Access::settings(other));
  return *this;
}

Handle::~Handle() = default;

Stream Handle::stream() const { return Access::stream(Access::settings(*this).queue); }
PointerMode Handle::pointer_mode() const { return Access::settings(*this).pointer_mode; }
Math Handle::math() const { return Access::settings(*this).math; }

void Handle::set_stream(const Stream& stream) { state_->replace(state_->settings.queue, Access::queue(stream)); }

void Handle::set_pointer_mode(PointerMode mode) {
  if (mode > PointerMode::device) {
    detail::fail(Status::invalid_value, "set_pointer_mode: there is no mode ", static_cast<int>(mode));
  }
  state_->replace(state_->settings.pointer_mode, mode);
}

void Handle::set_math(Math math) {
  if (math > Math::tf32) detail::fail(Status::invalid_value, "set_math: there is no mode ", static_cast<int>(math));
  state_->replace(state_->settings.math, math);
}

}  // namespace heddle
