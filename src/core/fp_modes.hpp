#pragma once

#include <cfenv>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace heddle::detail {

inline bool rounds_to_nearest() {
#ifdef __x86_64__
  // fegetround reads the x87 unit, but a program may have changed only the SSE unit.
  if (_MM_GET_ROUNDING_MODE() != _MM_ROUND_NEAREST) return false;
#endif
  return std::fegetround() == FE_TONEAREST;
}

/// Whether this thread rounds to nearest and traps no exception, which is all that a GPU can match.
inline bool has_default_fp_modes() {
#ifdef __x86_64__
  if (_MM_GET_EXCEPTION_MASK() != _MM_MASK_MASK) return false;
#endif
  return rounds_to_nearest() && fegetexcept() <= 0;
}

/// Gives this thread the default modes for a scope, and so any thread that it starts there.
class DefaultFpModes {
 public:
  DefaultFpModes() {
    std::fegetenv(&before_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFpModes(const DefaultFpModes&) = delete;
  DefaultFpModes& operator=(const DefaultFpModes&) = delete;
  ~DefaultFpModes() { std::fesetenv(&before_); }

 private:
  std::fenv_t before_{};
};

}  // namespace heddle::detail
