/* The older name of this header. */
#pragma once

#include <rocblas/rocblas.h>
