/// libheddle's one parallel region. The Python wheel has no_openmp.cpp in place of openmp.cpp.
#pragma once

#include <functional>
#include <heddle/types.hpp>

namespace heddle::detail::cpu {

/// Whether the library uses the program's OpenMP runtime.
bool has_openmp();

/// Calls f(item, thread) for each item below `count` on a team of threads, each inside one call of `around`.
void run_on_team(Index count, int threads, const std::function<void(Index, int)>& f,
                 const std::function<void(const std::function<void()>&)>& around);

}  // namespace heddle::detail::cpu
