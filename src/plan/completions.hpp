#pragma once

#include <exception>
#include <functional>
#include <memory>

#include "core/backend.hpp"

namespace heddle::detail {

/// Calls f(null) once the marker is done, or f(the failure) if it never will be. That happens on a thread that watches
/// all such markers, and sleeps while there are none.
void on_completion(std::shared_ptr<const Marker> marker, std::function<void(std::exception_ptr)> f);

}  // namespace heddle::detail
