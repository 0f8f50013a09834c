/// Level 3 in terms of Matmul, the same on every device. Each returns the name of its main kernel.
#pragma once

#include <string_view>

#include "core/backend.hpp"

namespace heddle::detail {

/// A product whose A and B may be symmetric or Hermitian, and whose C may be flipped.
std::string_view multiply_structured(Executor& device, Matmul call);

/// C = alpha A B, or the solution of A C = alpha B, for a triangular A. C may be B.
struct TriangularCall {
  bool solve = false;
  Math math = Math::automatic;
  Coefficient alpha;
  Operand a;
  Operand b;
  Operand c;
  Index batch = 1;
};

std::string_view apply_triangle(Executor& device, const TriangularCall& call);

}  // namespace heddle::detail
