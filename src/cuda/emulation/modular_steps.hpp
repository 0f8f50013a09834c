/// The steps on either side of the modular FP64 product, and the workspace that joins them.
#pragma once

#include <vector_types.h>

#include "cuda/emulation/byte_planes.hpp"
#include "gpu/plan.hpp"
#include "gpu/refusals.hpp"
#include "kernels/modular.hpp"

namespace heddle::detail::gpu {

/// One operand. Its last plane holds magnitudes, and the others residues, with no conjugation.
struct ModularOperand {
  BytePlanes planes;
  modular::Line* lines;

  /// The same, but with no lines unless it is `wanted`.
  [[nodiscard]] ModularOperand only_if(bool wanted) const {
    ModularOperand x = *this;
    if (!wanted) x.planes.source.rows = 0;
    return x;
  }
};

/// The residues of C, a byte each, in the order in which the tensor cores' threads hold them. See Strip.
struct Residues {
  static constexpr int tile_rows = 256;
  static constexpr int tile_cols = 128;
  /// A tile is a run of chunks of 32 rows. Each has one vector for each lane of each of its strips.
  static constexpr int chunk_rows = 32;
  static constexpr int chunk_vectors = chunk_rows * tile_cols / vector_bytes;
  static constexpr int tile_vectors = tile_rows / chunk_rows * chunk_vectors;

  uint4* vectors;
  int down;
  int tiles;

  [[nodiscard]] constexpr uint4* of_tile(int plane, int tile) const {
    return vectors + (Index{plane} * tiles + tile) * tile_vectors;
  }
};

/// What the guard's epilogue needs.
struct GuardArguments {
  const modular::Line* rows;
  const modular::Line* cols;
  Refusals refusals;
  SquareFlags in_doubt;  ///< The squares that need the product of magnitudes.
};

/// What the products of residues need.
struct ResidueArguments {
  /// Conjugating an operand exchanges each pair of its planes.
  int a_swap;
  int b_swap;
  int planes_for_each_modulus;
  Residues residues;
  modular::Modulus moduli[modular::System<Complex<double>>::usual_count + 1];

  [[nodiscard]] constexpr const modular::Modulus& modulus_of(int plane) const {
    return moduli[plane >> (planes_for_each_modulus - 1)];
  }
};

/// The byte products of one block of C, which are the only part that differs between kernel families. First the last
/// planes are multiplied for the guard, in the squares in doubt. Then each pair of the others is, in the squares that
/// have an accepted element.
struct ModularJob {
  Matmul call;
  Matmul each_plane;  ///< The same, with an item for each plane of residues.
  BytePlanes a;
  BytePlanes b;
  GuardArguments guard;
  ResidueArguments residues;
  Operand sums;  ///< With signed lines: room for one product, with a row for each padded line of A.
};

using ModularProducts = std::function<void(const ModularJob& job, const Plan& plan, const Target& target)>;

/// The whole method, around one family's kernels.
void run_modular(const Matmul& call, const Plan& plan, const Target& target, const ModularProducts& multiply,
                 Repair repair, ByteLayout layout = ByteLayout::layers);

/// Scales and packs two operands with one k. It does so only if alpha is not 0. It also zeroes the word `cleared`, if
/// there is one.
template <class T>
void pack_residues(const modular::System<T>& system, const ModularOperand& a, const ModularOperand& b,
                   const Coefficient& alpha, std::uint32_t* cleared, const Target& target);

/// Sets all the guard's flags, once in_doubt.has_exceptions is 0. It accepts each square whose lines are all flat, and
/// leaves the others in doubt.
void screen_squares(const Matmul& call, const GuardArguments& guard, const Target& target);

/// Finishes the elements of C that are not refused.
template <class T>
void rebuild(const modular::System<T>& system, const Matmul& call, const Residues& residues,
             const GuardArguments& guard, const Target& target);

}  // namespace heddle::detail::gpu
