#include <omp.h>

#include "cpu/team.hpp"

namespace heddle::detail::cpu {

bool has_openmp() { return true; }

void run_on_team(Index count, int threads, const std::function<void(Index, int)>& f,
                 const std::function<void(const std::function<void()>&)>& around) {
#pragma omp parallel num_threads(threads)
  around([&] {
#pragma omp for schedule(dynamic) nowait
    for (Index item = 0; item < count; ++item) f(item, omp_get_thread_num());
  });
}

}  // namespace heddle::detail::cpu
