#pragma once

#include <algorithm>
#include <heddle/view.hpp>

namespace heddle::served {

/// Whether heddle does C = A B clearly quicker than cuBLAS on an H100, each in its default arithmetic.
inline bool is_ahead_of_cublas(const ConstMatrix& a, const ConstMatrix& b, const ConstMatrix& c) {
  if (a.type != b.type || a.type != c.type || c.batch.by_pointers) return false;
  const Index least = std::min({c.rows, c.cols, a.cols});
  if (c.type == Type::f64 || c.type == Type::c64) return least >= 4096;
  if (c.type != Type::f32 && c.type != Type::c32) return false;
  // C must have tiles for much of the GPU, and every size must repay the packing.
  const double area = static_cast<double>(c.rows) * static_cast<double>(c.cols);
  return least >= 512 && area >= 0x1p20 && area * static_cast<double>(a.cols) >= 0x1p30;
}

}  // namespace heddle::served
