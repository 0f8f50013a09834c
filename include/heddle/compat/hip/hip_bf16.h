/* HIP's bfloat16 types. */
#pragma once

#ifdef __CUDACC__
#include <cuda_bf16.h>

typedef __nv_bfloat16 __hip_bfloat16;
typedef __nv_bfloat162 __hip_bfloat162;
#else
#include <hip/detail/halves.h>
#include <math.h>

typedef HeddleHalf<true> __hip_bfloat16;
HEDDLE_HALF_FUNCTIONS(__hip_bfloat16, bfloat16, __hip_bfloat162)
#endif
