#pragma once

#include <heddle/device.hpp>
#include <heddle/handle.hpp>
#include <heddle/prepared.hpp>
#include <heddle/stream.hpp>

#include "core/settings.hpp"

namespace heddle::detail {

/// Converts between the public classes and the objects behind them.
struct Access {
  static Device device(Backend& backend) { return Device(backend); }
  static Stream stream(std::shared_ptr<Queue> queue) { return Stream(std::move(queue)); }
  static Event event(std::shared_ptr<const Marker> marker) { return Event(std::move(marker)); }

  static Backend& backend(Device device) { return *device.backend_; }
  static const std::shared_ptr<Queue>& queue(const Stream& stream) { return stream.queue_; }
  static const Marker* marker(const Event& event) { return event.marker_.get(); }
  static Handle::State& state(const Handle& handle) { return *handle.state_; }
  static const Prepared::State& state(const Prepared& prepared) { return *prepared.state_; }
  static inline Settings settings(const Handle& handle);
};

}  // namespace heddle::detail
