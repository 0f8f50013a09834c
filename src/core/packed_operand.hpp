#pragma once

#include <cstddef>

#include "core/operand.hpp"

namespace heddle::detail {

/// A matrix that does not change, with the copy that an emulation would otherwise make of it for each product.
struct PackedOperand {
  enum Format : std::uint8_t { none, halves, residues, signed_residues };
  static constexpr Index alignment = 1024;

  Operand lines;  ///< A, or B transposed.
  Format format = none;
  std::byte* memory = nullptr;
  Index bytes = 0;

  /// Whether it can stand for `x`, which has a row for each line.
  [[nodiscard]] bool serves(const Operand& x, Format wanted) const {
    return format == wanted && x.lies_as(lines) && x.conjugated == lines.conjugated;
  }
};

}  // namespace heddle::detail
