/// The entry points of the portable family's kernels. family.cpp lists the tile shapes of each.
#pragma once

#include "gpu/kernels.hpp"
#include "gpu/plan.hpp"
#include "gpu/refusals.hpp"

namespace heddle::detail::gpu::sm80 {

/// The stages in every kernel's ring.
inline constexpr int ring_stages = 3;

/// The shared memory of a kernel on the tensor-core mainloop, whose tile has this many packed lines.
constexpr int ring_bytes(Tile lines) { return ring_stages * (lines.rows + lines.cols) * row_bytes; }

/// Tiled kernels, which take any alignment and any batch: by multiply-adds, or on the FP64 tensor cores.
void launch_tiled(const Matmul& call, const Plan& plan, const Target& target);
/// See Repair.
void repair_tiles(const Matmul& call, const Refusals& refusals, const Target& target);

/// On the tensor-core mainloop: the types that mma.sync has, FP32 from FP16 products, and FP64 from byte products.
void launch_direct(const Matmul& call, const Plan& plan, const Target& target);
void launch_split(const Matmul& call, const Plan& plan, const Target& target);
void launch_modular(const Matmul& call, const Plan& plan, const Target& target);

}  // namespace heddle::detail::gpu::sm80
