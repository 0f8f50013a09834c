#pragma once

#include <omp.h>

#include <algorithm>

#include "core/portable.hpp"
#include "core/process.hpp"

namespace heddle::detail::cpu {

/// How many threads to spend on work that is worth `shares` of them. Inside a parallel region that is one, unless
/// the program has enabled nesting.
inline int threads_for(double shares) {
  // OpenMP's threads do not survive a fork, and waiting for them would hang.
  if (shares < 2 || fork_depth() > 0 || omp_get_active_level() >= omp_get_max_active_levels()) return 1;
  return static_cast<int>(std::min<double>(shares, omp_get_max_threads()));
}

/// Calls f(item, thread) for each item below `count`. f must not throw.
template <class F>
void parallel_for(Index count, int threads, const F& f) {
  if (threads == 1) {
    for (Index item = 0; item < count; ++item) f(item, 0);
    return;
  }
#pragma omp parallel for num_threads(threads) schedule(dynamic)
  for (Index item = 0; item < count; ++item) f(item, omp_get_thread_num());
}

}  // namespace heddle::detail::cpu
