// libheddle-loads. A program that opens the interposers itself keeps them out of the global scope, where objects look
// for
// __gmon_start__. It puts this library there instead, which passes each such call on.

#include <array>
#include <atomic>

#include "faces/preload/binding.hpp"

namespace {

constinit std::array<std::atomic<void (*)()>, 2> listeners{};

}  // namespace

/// Each is an interposer's heddle_notice_objects_1.
HEDDLE_INTERPOSED void heddle_listen_1(void (*blas)(), void (*cublas)()) {
  listeners[0] = blas;
  listeners[1] = cublas;
}

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
HEDDLE_INTERPOSED void __gmon_start__() {
  for (void (*listener)() : listeners) {
    if (listener != nullptr) listener();
  }
}
