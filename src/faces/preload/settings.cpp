#include "faces/preload/settings.hpp"

#include <cstdlib>
#include <cstring>

#include "core/switch.hpp"

namespace heddle::preload {
namespace {

const char* variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): heddle never sets a variable.
  return value != nullptr ? value : "";
}

}  // namespace

constinit Settings settings;

// Two threads may both map the counters, which does no harm.
void Settings::read() {
  if (counters == nullptr) counters = open_counters(variable("HEDDLE_REPORT"));
  const bool is_logged = detail::switch_named(variable("HEDDLE_LOG")).value_or(true);
  if (is_logged || *variable("NVTX_INJECTION64_PATH") != '\0' ||
      std::strcmp(variable("HEDDLE_PLACEMENT"), "gpu") == 0) {
    intercept = all_calls;
  } else {
    intercept = counters != nullptr || choice == off ? counted : large_calls;
  }
}

}  // namespace heddle::preload
