/* The older name of this header. */
#pragma once

#include <rocsolver/rocsolver.h>
