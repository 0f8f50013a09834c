/// A product's operands as wgmma can take them: where they lie, or else copied.
#pragma once

#include <cstddef>

#include "cuda/sm90/tensor_map.hpp"
#include "cuda/target.hpp"

namespace heddle::detail::cuda::sm90 {

/// Whether an operand, with a row for each line, must be copied. Only 16-bit ones may be other than k-major.
inline bool needs_copy(const Operand& lines, Index batch) {
  return !suits_tma(lines, batch) || (size_of(lines.type) != 2 && lines.col_stride != 1);
}

class Aligned {
 public:
  explicit Aligned(const Matmul& call, std::byte* workspace = nullptr);

  [[nodiscard]] Index bytes() const { return bytes_; }
  /// Makes the copies, unless alpha turns out to be 0.
  void copy(const Target& target) const;

  /// Each has a row for each line.
  [[nodiscard]] const Operand& a() const { return a_; }
  [[nodiscard]] const Operand& b() const { return b_; }

 private:
  Operand place(const Operand& lines, std::byte* workspace);

  const Matmul& call_;
  Index bytes_ = 0;
  Operand a_;
  Operand b_;
};

}  // namespace heddle::detail::cuda::sm90
