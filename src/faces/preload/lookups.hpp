/// JAX opens cuBLAS and cuSOLVER itself and finds their functions by dlsym, which preloading does not affect. So its
/// modules get a dlsym of heddle's. No other module does, since one that asks so may be a wrapper of those libraries.
#pragma once

#include "faces/preload/loaded.hpp"

namespace heddle::preload {

/// If the module is JAX's and `own` interposes cuBLAS, the module's lookups then lead to heddle's functions, which
/// forward to what the lookup would have found.
void redirect_lookups(const Loaded& module, const Loaded& own);

}  // namespace heddle::preload
