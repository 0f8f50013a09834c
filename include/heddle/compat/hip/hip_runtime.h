/* The HIP host API, and the names that kernels use. */
#pragma once

#include <assert.h>
#include <hip/hip_runtime_api.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __cplusplus
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <thread>
#endif

#ifdef __CUDACC__
#include <hip/detail/nvcc_kernels.h>
#elif defined(HEDDLE_CPU_KERNELS)
#include <hip/detail/cpu_kernels.h>
#endif

#ifdef __HIPCC__

#define hipThreadIdx_x (threadIdx.x)
#define hipThreadIdx_y (threadIdx.y)
#define hipThreadIdx_z (threadIdx.z)
#define hipBlockIdx_x (blockIdx.x)
#define hipBlockIdx_y (blockIdx.y)
#define hipBlockIdx_z (blockIdx.z)
#define hipBlockDim_x (blockDim.x)
#define hipBlockDim_y (blockDim.y)
#define hipBlockDim_z (blockDim.z)
#define hipGridDim_x (gridDim.x)
#define hipGridDim_y (gridDim.y)
#define hipGridDim_z (gridDim.z)

#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];
/* clang-format off */
#define hipLaunchKernelGGL(kernel, grid, block, shared_bytes, stream, ...) \
  kernel<<<(grid), (block), (shared_bytes), (stream)>>>(__VA_ARGS__)
/* clang-format on */

/* AMD's own, which both kinds of kernel need supplied. */
__device__ inline unsigned __lane_id() {
  return (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % warpSize;
}
__device__ inline unsigned __bitextract_u32(unsigned bits, unsigned first, unsigned count) {
  return bits >> first % 32 & ((1U << count % 32) - 1);
}
#define unsafeAtomicAdd atomicAdd
#define safeAtomicAdd atomicAdd

#elif !defined(__global__)

/* clang-format off */
#define HEDDLE_NEEDS_HIPCC _Pragma("GCC error \"heddle: a HIP kernel needs heddle-hipcc, or nvcc -x cu\"")
/* clang-format on */
#define __global__ HEDDLE_NEEDS_HIPCC
#define hipLaunchKernelGGL(...) HEDDLE_NEEDS_HIPCC
#define __host__
#define __device__
#define __forceinline__ inline

#endif
