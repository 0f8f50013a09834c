/// Tells how a Fortran BLAS returns a complex number.
#pragma once

#include <array>

namespace heddle::detail {

/// Whether the result comes through a first argument, as from Intel's compilers. `zdotu` is that function of the
/// library, or null. The probe is a valid call under either convention, with 32-bit or 64-bit integers.
inline bool has_hidden_results(void* zdotu) {
  if (zdotu == nullptr) return false;
  using Pair = std::array<double, 2>;
  using In = const Pair*;
  // The length argument is 0 in both conventions. Only a hidden result argument overwrites the 1.
  Pair first{0, 1};
  const Pair zeros{};
  reinterpret_cast<void (*)(Pair*, In, In, In, In, In)>(zdotu)(&first, &zeros, &zeros, &zeros, &zeros, &zeros);
  return first[1] == 0;
}

}  // namespace heddle::detail
