#pragma once

#include <memory>

#include "plan/offload/offload_target.hpp"

namespace heddle::detail {

/// A matrix's eigenvalues or SVD, which a GPU has computed and the host has checked. It has its own memory, so the
/// program's is unchanged whatever goes wrong.
class Spectrum {
 public:
  /// A is not empty. If it is a Hermitian view, this is its eigenproblem. With `is_full`, both sets of singular vectors
  /// are square. It throws Status::invalid_value if A is out of range, or the results fail the check.
  Spectrum(OffloadTarget& gpu, const Operand& a, bool is_full = false);

  [[nodiscard]] const Operand& values() const { return parts_.values; }
  [[nodiscard]] const Operand& u() const { return parts_.u; }
  [[nodiscard]] const Operand& vt() const { return parts_.vt; }
  [[nodiscard]] double value(Index which) const;
  /// How far a value may be from the true one.
  [[nodiscard]] double uncertainty() const;

 private:
  HostDecomposition parts_;
  std::unique_ptr<std::byte[]> memory_;
};

/// Whether the elements are finite, not all 0, and so far inside the range that a solver need not scale them.
bool is_well_scaled(const Operand& a);

/// Whether the values are in order, the vectors are orthonormal and their product is A, to working accuracy. It tests
/// their effect on a random vector, so it costs a few passes over each array.
bool is_decomposition(const HostDecomposition& parts);

}  // namespace heddle::detail
