// The environment as the stand-in for ROCm sees it. The settings of the heddle under test are hidden, and its own are
// named HEDDLE_STAND_IN_DEVICE and so on.

#include <string>
#include <string_view>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): they are the linker's names.
extern "C" char* __real_getenv(const char* name);

extern "C" char* __wrap_getenv(const char* name) {
  constexpr std::string_view prefix = "HEDDLE_";
  if (!std::string_view(name).starts_with(prefix)) return __real_getenv(name);
  return __real_getenv(std::string(name).insert(prefix.size(), "STAND_IN_").c_str());
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
