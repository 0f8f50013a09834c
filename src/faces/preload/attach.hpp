#pragma once

#include "faces/preload/loaded.hpp"

namespace heddle::preload {

/// Whether the program opened this library itself, outside the global scope, so that the linker binds nothing to it.
bool is_opened_by_program();

/// While such a library is switched on, this points the module's imports of its functions at it.
void attach(const Loaded& module, const Loaded& own);

}  // namespace heddle::preload
