/* HIP's half-precision types. */
#pragma once

#ifdef __CUDACC__
#include <cuda_fp16.h>
#else
#include <hip/detail/halves.h>
#include <math.h>

typedef HeddleHalf<false> __half;
HEDDLE_HALF_FUNCTIONS(__half, half, __half2)
typedef __half half;
typedef __half2 half2;
#endif
