/// The one way from a checked call to a device.
#pragma once

#include <string_view>

#include "core/backend.hpp"

namespace heddle::detail {

/// Each returns the name of the kernel that took the call.
std::string_view submit(Queue& queue, const Matmul& call);
std::string_view submit(Queue& queue, const Map& call);

/// Returns once the copy is on the queue, or has finished if either side is pageable.
void submit(Queue& queue, const Transfer& call);

}  // namespace heddle::detail
