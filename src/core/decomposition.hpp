/// The primitive behind eigenproblems and the SVD, which a GPU leaves to its vendor's solver.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/operand.hpp"

namespace heddle::detail {

/// Decomposes one column-major matrix, which it overwrites. Nothing vouches for the results: see
/// plan/offload/spectrum.hpp.
struct Decomposition {
  enum Method : std::uint8_t {
    eigen,     ///< Of the triangle that A's band names. The vectors replace all of A, and the values ascend.
    singular,  ///< A = U diag(values) V^H, where A has no more columns than rows. The values descend.
  };

  Method method = eigen;
  Operand a;
  Operand values;  ///< Real.
  Operand u;       ///< It has A's shape, or is square.
  Operand v;
  std::byte* workspace = nullptr;
};

}  // namespace heddle::detail
