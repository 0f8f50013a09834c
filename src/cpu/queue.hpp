#pragma once

#include <memory>

#include "core/backend.hpp"

namespace heddle::detail::cpu {

/// A CPU stream: each call runs in the calling thread, under the stream's lock.
std::shared_ptr<Queue> make_queue(Backend& backend);

}  // namespace heddle::detail::cpu
