#include <mutex>
#include <utility>

#include "core/access.hpp"
#include "core/fail.hpp"
#include "core/spin_lock.hpp"

namespace heddle {

using detail::Access;
using detail::Settings;

struct Handle::State {
  explicit State(const Settings& initial) { assign(initial); }

  void assign(const Settings& settings) {
    replace_queue(settings.queue);
    pointer_mode = settings.pointer_mode;
    math = settings.math;
  }

  // The old queue dies outside the lock, since this may be its last owner.
  void replace_queue(std::shared_ptr<detail::Queue> other) {
    const std::lock_guard guard(lock);
    queue.swap(other);
  }

  detail::SpinLock lock;
  std::shared_ptr<detail::Queue> queue;
  std::atomic<PointerMode> pointer_mode;
  std::atomic<Math> math;
};

Settings Access::settings(const Handle& handle) {
  Handle::State& state = *handle.state_;
  const std::lock_guard guard(state.lock);
  return {state.queue, state.pointer_mode, state.math};
}

Handle::Handle(const Stream& stream) {
  static const Math default_math = detail::from_environment("HEDDLE_MATH", "auto", math_named);
  state_ = std::make_unique<State>(Settings{Access::queue(stream), PointerMode::host, default_math});
}

Handle::Handle(const Handle& other) : state_(std::make_unique<State>(Access::settings(other))) {}

Handle& Handle::operator=(const Handle& other) {
  if (this != &other) state_->assign(Access::settings(other));
  return *this;
}

Handle::~Handle() = default;

Stream Handle::stream() const { return Access::stream(Access::settings(*this).queue); }
PointerMode Handle::pointer_mode() const { return state_->pointer_mode; }
Math Handle::math() const { return state_->math; }

void Handle::set_stream(const Stream& stream) { state_->replace_queue(Access::queue(stream)); }

void Handle::set_pointer_mode(PointerMode mode) {
  if (mode > PointerMode::device) {
    detail::fail(Status::invalid_value, "set_pointer_mode: there is no mode ", static_cast<int>(mode));
  }
  state_->pointer_mode = mode;
}

void Handle::set_math(Math math) {
  if (math > Math::tf32) detail::fail(Status::invalid_value, "set_math: there is no mode ", static_cast<int>(math));
  state_->math = math;
}

}  // namespace heddle
