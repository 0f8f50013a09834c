/// The entry points of Hopper's kernels. family.cpp lists the tile shapes of each.
#pragma once

#include "cuda/gemm/configs.hpp"
#include "cuda/gemm/tile_scheduler.hpp"
#include "gpu/refusals.hpp"

namespace heddle::detail::gpu::sm90 {

std::span<const KernelConfig> kernel_configs();

/// Tiled kernels, which take any alignment and any batch: by multiply-adds, on the FP64 tensor cores, either of those
/// in runs, and FP32 from three TF32 products.
void launch_fma(const Matmul& call, const Plan& plan, const Target& target);
void launch_f64(const Matmul& call, const Plan& plan, const Target& target);
void launch_runs(const Matmul& call, const Plan& plan, const Target& target);
void launch_triple(const Matmul& call, const Plan& plan, const Target& target);

/// On the pipeline: FP64, the types that wgmma has, FP32 from FP16 products, and FP64 and INT32 from byte products.
void launch_wide_f64(const Matmul& call, const Plan& plan, const Target& target);
void launch_direct(const Matmul& call, const Plan& plan, const Target& target);
void launch_split(const Matmul& call, const Plan& plan, const Target& target);
void launch_modular(const Matmul& call, const Plan& plan, const Target& target);
void launch_planes(const Matmul& call, const Plan& plan, const Target& target);

/// See KernelFamily.
bool try_trmm(const Matmul& call, const Target& target);
bool try_rank2k(const Matmul& first, const Matmul& mirror, const Target& target);

/// See Repair.
void repair_tiles(const Matmul& call, const Refusals& refusals, const Target& target);

}  // namespace heddle::detail::gpu::sm90
