#pragma once

#include "faces/flat/catalog.hpp"
#include "faces/interposer/conventions.hpp"

namespace heddle::interposer {

/// NumPy transposes a matrix by a strided copy for each row, and each waits on a cache miss for every element. Threads
/// can wait for many more at once. This does such a copy on threads, if it follows the one for the row before.
/// Otherwise it returns false, with nothing written.
bool copied_on_threads(const flat::Arguments& copy, const Conventions& library);

}  // namespace heddle::interposer
