/* The HIP host API, and under nvcc the names that HIP kernels use. */
#pragma once

#include <hip/hip_runtime_api.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#ifdef __CUDACC__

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

#elif !defined(__global__)

/* clang-format off */
#define HEDDLE_NEEDS_NVCC \
  _Pragma("GCC error \"heddle: a HIP kernel needs nvcc; compile this file with nvcc -x cu\"")
/* clang-format on */
#define __global__ HEDDLE_NEEDS_NVCC
#define hipLaunchKernelGGL(...) HEDDLE_NEEDS_NVCC
#define __host__
#define __device__

#endif
