#pragma once

#include <heddle/handle.hpp>
#include <memory>

#include "core/backend.hpp"

namespace heddle::detail {

/// A handle's settings, as one call read them.
struct Settings {
  std::shared_ptr<Queue> queue;
  PointerMode pointer_mode = PointerMode::host;
  Math math = Math::automatic;
};

}  // namespace heddle::detail
