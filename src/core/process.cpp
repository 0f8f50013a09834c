#include "core/process.hpp"

#include <pthread.h>

#include <atomic>
#include <cstdlib>

namespace heddle::detail {
namespace {

std::atomic<int> forks{0};

[[gnu::constructor]] void count_forks() {
  pthread_atfork(nullptr, nullptr, [] { ++forks; });
}

}  // namespace

std::string environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): heddle never sets a variable.
  return value != nullptr ? value : "";
}

int fork_depth() { return forks.load(std::memory_order_relaxed); }

}  // namespace heddle::detail
