#pragma once

#include <omp.h>

#include <algorithm>
#include <functional>

#include "core/portable.hpp"
#include "core/process.hpp"

namespace heddle::detail::cpu {

/// The number of threads for work that could occupy `shares` of them. Inside a parallel region it is 1, unless the
/// program has enabled nesting.
inline int threads_for(double shares) {
  // OpenMP's threads do not survive a fork, and waiting for them would hang.
  if (shares < 2 || fork_depth() > 0 || omp_get_active_level() >= omp_get_max_active_levels()) return 1;
  const int most = std::min(omp_get_max_threads(), omp_get_thread_limit());
  return static_cast<int>(std::min<double>(shares, most));
}

/// `threads`, or fewer if the system would refuse to start that many. OpenMP's runtime ends the process when it does.
int startable_team(int threads);

/// Fixes the size of the calling thread's OpenMP teams for a scope, with dynamic adjustment off.
class TeamSize {
 public:
  explicit TeamSize(int threads) { set(std::max(threads, 1), 0); }
  TeamSize(const TeamSize&) = delete;
  TeamSize& operator=(const TeamSize&) = delete;
  ~TeamSize() { set(threads_, is_dynamic_); }

 private:
  static void set(int threads, int is_dynamic) {
    omp_set_num_threads(threads);
    omp_set_dynamic(is_dynamic);
  }

  int threads_ = omp_get_max_threads();
  int is_dynamic_ = omp_get_dynamic();
};

void run_on_threads(Index count, int threads, const std::function<void(Index, int)>& f);

/// Calls f(item, thread) for each item below `count`. f must not throw. Every thread works in the caller's
/// floating-point modes, and the caller gets all their flags.
template <class F>
void parallel_for(Index count, int threads, const F& f) {
  if (threads > 1) return run_on_threads(count, threads, std::cref(f));
  for (Index item = 0; item < count; ++item) f(item, 0);
}

/// Calls f(item, first, end) for ranges that cover 0 to `length` in each item of a batch, on as many threads as is
/// worth it. Each index costs about `cost` multiply-adds. The ranges do not depend on the number of threads.
template <class F>
void for_ranges(Index batch, Index length, Index cost, const F& f, Index least_range = 1) {
  constexpr Index range_cost = 1 << 16;
  const Index step = std::max(least_range, range_cost / std::max<Index>(cost, 1));
  const Index ranges = ceil_div(length, step);
  const double total = static_cast<double>(batch) * static_cast<double>(length) * static_cast<double>(cost);
  parallel_for(batch * ranges, threads_for(std::min(total / range_cost, static_cast<double>(batch * ranges))),
               [&](Index index, int /*thread*/) {
                 const Index first = index % ranges * step;
                 f(index / ranges, first, std::min(first + step, length));
               });
}

}  // namespace heddle::detail::cpu
