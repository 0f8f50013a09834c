/* The older name of this header. */
#pragma once

#include <hipblas/hipblas.h>
