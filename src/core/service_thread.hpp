#pragma once

#include <functional>
#include <thread>

namespace heddle::detail {

/// Starts a thread of heddle's own, which takes no signals, wakes on time, and may run on any of OpenMP's places.
std::thread start_service_thread(const char* name, std::function<void()> body);

}  // namespace heddle::detail
