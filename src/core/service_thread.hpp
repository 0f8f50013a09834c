#pragma once

#include <functional>
#include <thread>

namespace heddle::detail {

/// For a new thread, which inherits the one core that OpenMP has bound its creator to.
void run_on_any_place();

/// Starts a thread of heddle's own, which takes no signals, wakes on time, and may run on any of OpenMP's places.
std::thread start_service_thread(const char* name, std::function<void()> body);

}  // namespace heddle::detail
