/// The emulations' packing, done ahead of the products.
#pragma once

#include "gpu/plan.hpp"

namespace heddle::detail::gpu {

Index prepack_halves(const PackedOperand& x, const Target& target);
Index prepack_residues(const PackedOperand& x, const Target& target);

/// KernelFamily::pack.
inline Index prepack(const PackedOperand& x, const Target& target) {
  return (x.format == PackedOperand::halves ? prepack_halves : prepack_residues)(x, target);
}

/// Whether the target has these lines of the call. An alpha on the device may be 0, and packing must then hide them.
inline bool is_prepacked(const Operand& lines, PackedOperand::Format format, const Matmul& call, const Target& target) {
  return target.packed != nullptr && call.alpha.address == nullptr && target.packed->serves(lines, format);
}

}  // namespace heddle::detail::gpu
