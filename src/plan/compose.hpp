/// Level 3 in terms of Matmul, the same on every device. It returns the name of the main kernel.
#pragma once

#include <string_view>

#include "core/backend.hpp"

namespace heddle::detail {

/// A whole level-3 call. A and B may be symmetric or Hermitian, and C may be transposed.
struct Level3 : Matmul {
  enum Kind : std::uint8_t {
    product,   ///< C = alpha A B + beta source.
    rank2k,    ///< The same, plus the transpose or adjoint of that product.
    multiply,  ///< C = alpha A B, for a triangular A. The source is B, and may be C.
    solve,     ///< The solution of A C = alpha B, likewise.
  };
  Kind kind = product;
  Operand source;

  [[nodiscard]] bool is_triangular() const { return kind >= multiply; }

  /// The second product of `rank2k`.
  [[nodiscard]] Matmul mirror() const {
    const bool hermitian = c.structure == Structure::hermitian;
    return {math, hermitian ? alpha.conjugated() : alpha, mirror_b, mirror_a, constant(1), c, batch};
  }

  /// The call for one item, and for some columns of C if B is general.
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): it keeps the whole call.
  [[nodiscard]] Level3 item(Index index) const;
  [[nodiscard]] Level3 columns(Index first, Index count) const;

  /// For `rank2k`: the transposes or adjoints of A and B.
  Operand mirror_a;
  Operand mirror_b;
};

std::string_view run_whole(Executor& device, const Level3& call);

/// A triangular multiply or solve whose C is its B. It asks for no scratch and reserves nothing.
std::string_view run_in_place(Executor& device, const Level3& call);

}  // namespace heddle::detail
