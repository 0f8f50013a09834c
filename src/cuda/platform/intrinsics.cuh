/// What the shared kernels need of the hardware. With cuda/ptx.cuh, it is the same set as on every platform.
#pragma once

#include <algorithm>

#include "cuda/ptx.cuh"

namespace heddle::detail::gpu {

inline constexpr unsigned full_mask = 0xffffffffU;

/// Whether wait_for_prior_grid works wherever this file's kernels may be launched early. It is empty in code that
/// Hopper gets from an older chip's PTX.
#ifdef __CUDA_ARCH_LIST__
constexpr bool honours_early_launch = std::max({__CUDA_ARCH_LIST__}) >= 900;
#else
constexpr bool honours_early_launch = true;
#endif

/// All of a warp's lanes call each of these together.
__device__ __forceinline__ int word_of_lane(int word, int lane) { return __shfl_sync(full_mask, word, lane); }
__device__ __forceinline__ bool in_all_lanes(bool yes) { return __all_sync(full_mask, int{yes}) != 0; }
__device__ __forceinline__ bool in_any_lane(bool yes) { return __ballot_sync(full_mask, int{yes}) != 0; }
__device__ __forceinline__ void sync_warp() { __syncwarp(); }
template <class Integer>
__device__ __forceinline__ Integer least_in_warp(Integer own) {
  return __reduce_min_sync(full_mask, own);
}

/// Leaves the memory to other warps for a moment.
__device__ __forceinline__ void back_off() { __nanosleep(300); }

}  // namespace heddle::detail::gpu
