/* HIP's older bfloat16 type. */
#pragma once

#include <hip/detail/halves.h>

typedef HeddleHalf<true> hip_bfloat16;
