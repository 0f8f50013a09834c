#pragma once

#include <csignal>
#include <functional>
#include <thread>

#include "core/non_copyable.hpp"

namespace heddle::detail {

/// Blocks all signals for a scope. New threads inherit the mask, so the program's handlers run only on its own threads.
class SignalsBlocked : NonCopyable {
 public:
  SignalsBlocked();
  ~SignalsBlocked() override;

 private:
  sigset_t before_{};
};

/// Lets a new thread run on all of OpenMP's places. Otherwise it inherits the one core that its creator is bound to.
void unbind_thread();

/// Starts one of heddle's background threads, with signals blocked, precise timers and no binding to a core. It has its
/// name on return. It throws Status::out_of_memory if no thread can be made.
std::thread start_service_thread(const char* name, std::function<void()> body);

}  // namespace heddle::detail
