/// Each works in place. `room` is scratch, of the size that its comment gives.
#pragma once

#include "plan/factor/steps.hpp"

namespace heddle::detail {

/// Triangles up to this size are inverted and squared in a copy.
inline constexpr Index small_triangle_edge = 64;

/// A sum along longer reflectors is cut into parts, since the workspace that a product reserves grows with its k.
inline constexpr Index longest_reflector_sum = 32768;

/// How many columns are treated together, where n allows for a choice. Wider blocks have more of their work in large
/// products, but more work in all.
inline Index block_width(Index n) {
  return std::min(n,
                  std::clamp<Index>(static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(n / 16))), 32, 1024));
}

/// P A = L U, for any shape.
void factor_lu(Steps& steps, const Factor& f);
/// Solves A X = B, or A^T X = B, from A's factors. They may be conjugated.
void solve_lu(Steps& steps, const Operand& lu, const Operand& pivots, bool transposes, const Operand& b);
/// Replaces the factors by A's inverse. Room: n rows, and the columns of a small triangle or more.
void invert_lu(Steps& steps, const Operand& lu, const Operand& pivots, const Operand& room);

/// A = L L^H, from A's lower triangle.
void factor_cholesky(Steps& steps, const Factor& f);
/// Room for both: a small triangle's square.
void invert_triangle(Steps& steps, const Operand& t, const Operand& room);
/// Replaces L by the lower triangle of L^H L.
void square_triangle(Steps& steps, const Operand& l, const Operand& room);

/// Q = H_1 H_2 ... H_k, as geqrf leaves it.
struct Reflectors {
  Operand vectors;  ///< Below the diagonal.
  Operand tau;

  /// Those from `first` on, without the rows that they leave alone.
  [[nodiscard]] Reflectors part(Index first, Index count) const {
    return {vectors.block(first, first, vectors.rows - first, count), tau.block(first, 0, count, 1).plain()};
  }
  [[nodiscard]] Reflectors conjugated_if(bool yes) const {
    return {vectors.conjugated_if(yes), tau.conjugated_if(yes)};
  }
};

struct QrRoom {
  QrRoom() = default;
  /// For `count` reflectors of this length, and matrices of up to `cols` columns to apply them to.
  QrRoom(Scratch& scratch, Type type, Index length, Index count, Index cols)
      : vectors(scratch.take(type, length, block_width(count))),
        products(scratch.take(type, block_width(count), block_width(count) + cols)) {}

  Operand vectors;
  Operand products;
};

/// A = Q R, for any shape.
void factor_qr(Steps& steps, const Factor& f, const QrRoom& room);
/// C = Q C, or Q^H C.
void apply_q(Steps& steps, const Reflectors& q, bool as_adjoint, const Operand& c, const QrRoom& room);
/// Replaces A, whose first columns hold the reflectors, by the first columns of Q.
void form_q(Steps& steps, const Operand& a, const Operand& tau, const QrRoom& room);

}  // namespace heddle::detail
