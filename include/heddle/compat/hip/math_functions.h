/* All of its names come with this. */
#pragma once

#include <hip/hip_runtime.h>
