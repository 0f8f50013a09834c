#pragma once

#include <heddle/handle.hpp>

#include "core/log.hpp"
#include "plan/route.hpp"

namespace heddle::interposer {

/// A valid call of cuBLAS or cuSOLVER, with its handle's settings.
class VendorRequest {
 public:
  /// Its type, sizes and operations. `may_emulate` says whether its types allow that.
  [[nodiscard]] virtual detail::Workload workload() const = 0;
  /// Any address in the output.
  [[nodiscard]] virtual const void* output() const = 0;
  [[nodiscard]] virtual detail::CallLine line() const = 0;
  /// Enqueues it. If this throws with `has_written` still false, the call can go to the vendor's library.
  virtual void run(const Handle& handle, bool& has_written) const = 0;

  NativeStream stream = nullptr;
  PointerMode pointer_mode = PointerMode::host;
  /// Whether heddle may take it: it asks for no arithmetic but the library's default, and for nothing else that heddle
  /// lacks.
  bool is_ordinary = true;

 protected:
  ~VendorRequest() = default;
};

}  // namespace heddle::interposer
