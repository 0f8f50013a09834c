#pragma once

#include <utility>

#include "core/non_copyable.hpp"

namespace heddle::detail {

/// Detects that a library which a call was forwarded to has called an interposed function itself, as Netlib's CBLAS
/// calls its Fortran routines and cuBLAS calls cuBLASLt. No argument can pass through that library, so the flag is
/// thread-local. Each `Interface` has its own.
template <class Interface>
class ReentryGuard : NonCopyable {
 public:
  ~ReentryGuard() override { is_inside = is_nested_; }

  [[nodiscard]] bool is_nested() const { return is_nested_; }

 private:
  static inline thread_local constinit bool is_inside = false;
  bool is_nested_ = std::exchange(is_inside, true);
};

}  // namespace heddle::detail
