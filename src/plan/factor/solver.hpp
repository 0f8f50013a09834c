/// LAPACK's factorisations and solves, in terms of level 3 and core/solver_steps.hpp. They are the same on every
/// device.
#pragma once

#include <string_view>

#include "core/backend.hpp"

namespace heddle::detail {

/// A whole call. A is not empty, except for gels.
struct Solver {
  enum Kind : std::uint8_t {
    getrf,
    getrs,
    gesv,
    getri,
    potrf,
    potrs,
    posv,
    potri,
    trtri,
    trtrs,
    geqrf,
    orgqr,
    ormqr,
    gels
  };
  Kind kind = getrf;
  Math math = Math::automatic;
  Operand a;  ///< For ormqr, a unit lower trapezoid.
  Operand b;
  Operand pivots;
  Operand tau;
  Operand info;
  /// What is done to A, or for ormqr to Q, before it meets B.
  bool transposes = false;
  bool conjugates = false;
  Index batch = 1;
  Index first = 0;  ///< If a factorisation is one panel of a larger one: see Factor. `info` is then not cleared.
  bool is_disposable = false;  ///< The call's `protected_output` is a copy, which is dropped if the call fails.

  [[nodiscard]] bool writes_a() const { return kind != getrs && kind != potrs && kind != trtrs && kind != ormqr; }
  [[nodiscard]] bool writes_pivots() const { return kind == getrf || kind == gesv; }
  [[nodiscard]] bool writes_tau() const { return kind == geqrf; }
  [[nodiscard]] bool factors() const { return writes_a() && !inverts() && kind != orgqr; }
  [[nodiscard]] bool uses_reflectors() const { return kind >= geqrf; }
  [[nodiscard]] bool inverts() const { return kind == getri || kind == potri || kind == trtri; }
  /// The operand that an item with a nonzero `info` leaves as it was. It may be empty.
  [[nodiscard]] Operand Solver::* protected_output() const { return inverts() ? &Solver::a : &Solver::b; }

  /// For a batch whose arrays are strided.
  [[nodiscard]] Solver item(Index index) const;
};

const char* name_of(Solver::Kind kind);

/// Throws if a pivot that the call reads names no row. They must be in host memory.
void check_pivots(const Solver& call);

/// The largest k of any of its products.
Index longest_sum(const Solver& call);

/// The number of real operations.
double flops_of(const Solver& call);

/// The most scratch that run_whole asks for.
Index scratch_bytes(const Solver& call);

/// Returns the name of the main kernel.
std::string_view run_whole(Executor& device, const Solver& call);

}  // namespace heddle::detail
