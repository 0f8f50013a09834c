#pragma once

#include <heddle/heddle.h>

#include "flat_routines.hpp"

namespace heddle::flat {

/// Runs a routine under the C API's contract. `name` is the C function's.
heddle_status forward(heddle_handle handle, const char* name, const Routine& routine, Arguments&& arguments);

}  // namespace heddle::flat
