/* The platform's name, and HIP's keywords. heddle-hipcc includes it before each source. */
#pragma once

/* A program's paths for AMD are the ones in plain HIP, and its paths for NVIDIA may call CUDA. */
#if !defined(__HIP_PLATFORM_AMD__) && !defined(__HIP_PLATFORM_NVIDIA__)
#ifdef __CUDACC__
#define __HIP_PLATFORM_NVIDIA__ 1
#else
#define __HIP_PLATFORM_AMD__ 1
#endif
#endif

#ifdef __CUDACC__

#ifndef __HIPCC__
#define __HIPCC__ 1
#endif
#ifdef __CUDA_ARCH__
#define __HIP_DEVICE_COMPILE__ 1
#endif

#elif defined(HEDDLE_CPU_KERNELS)

/* heddle-hipcc rewrites these, once the source is preprocessed. */
#define __global__ __global__
#define __device__ __device__
#define __host__ __host__
#define __shared__ __shared__
#define __constant__
#define __managed__
#define __launch_bounds__(...)
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))

#endif

/* Marks the headers' own functions that kernels may call. */
#ifdef __CUDACC__
#define HEDDLE_ANYWHERE __host__ __device__
#else
#define HEDDLE_ANYWHERE
#endif
