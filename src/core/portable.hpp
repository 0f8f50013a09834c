/// For code that both the host compiler and a GPU's build.
#pragma once

#include <heddle/types.hpp>

#if defined(__CUDACC__) || defined(__HIPCC__)
#define HEDDLE_HD __host__ __device__ inline __attribute__((always_inline))
#else
#define HEDDLE_HD inline
#endif

#if defined(__CUDA_ARCH__) || defined(__AMDGCN__)
#define HEDDLE_ON_GPU
#define HEDDLE_UNROLL _Pragma("unroll")
#else
#define HEDDLE_UNROLL
#endif

namespace heddle::detail {

/// The lanes that heddle's kernels treat as one team. An AMD wavefront of 64 holds two, which share no shuffle or vote.
inline constexpr int warp_threads = 32;
inline constexpr int warpgroup_threads = 4 * warp_threads;

constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }
constexpr Index round_up(Index a, Index b) { return ceil_div(a, b) * b; }

}  // namespace heddle::detail
