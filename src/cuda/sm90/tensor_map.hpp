#pragma once

#include <cuda.h>

#include "gpu/kernels.hpp"

namespace heddle::detail::gpu::sm90 {

/// Describes `layers` column-major matrices to TMA, in swizzled boxes of row_bytes down and `box_cols` across. FP32
/// elements are rounded to TF32 on the way, if it `rounds`.
CUtensorMap tensor_map(const Operand& x, Index layers, int box_cols, bool rounds);

}  // namespace heddle::detail::gpu::sm90
