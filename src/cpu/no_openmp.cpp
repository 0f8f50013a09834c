// Stands in for OpenMP's runtime in the Python wheel, whose process may have runtimes of its own and must get no other.
// Teams are heddle's own pool, and no name here leaves the library.

#include <sched.h>

#include <algorithm>
#include <charconv>
#include <climits>

#include "core/process.hpp"
#include "cpu/copy_pool.hpp"
#include "cpu/team.hpp"

namespace {

thread_local constinit int team_size = 0;
thread_local constinit int active_level = 0;

}  // namespace

namespace heddle::detail::cpu {

bool has_openmp() { return false; }

void run_on_team(Index count, int threads, const std::function<void(Index, int)>& f,
                 const std::function<void(const std::function<void()>&)>& around) {
  pool_for(count, threads, [&](Index item, int thread) {
    ++active_level;
    around([&] { f(item, thread); });
    --active_level;
  });
}

}  // namespace heddle::detail::cpu

extern "C" {
int omp_get_num_procs() {
  static const int count = [] {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : CPU_SETSIZE;
  }();
  return count;
}

int omp_get_max_threads() {
  static const int usual = [] {
    const std::string asked = heddle::detail::environment("OMP_NUM_THREADS");
    int threads = 0;
    std::from_chars(asked.data(), asked.data() + asked.size(), threads);
    return threads > 0 ? threads : omp_get_num_procs();
  }();
  return team_size > 0 ? team_size : usual;
}

void omp_set_num_threads(int threads) { team_size = threads; }
int omp_get_active_level() { return active_level; }
int omp_in_parallel() { return std::min(active_level, 1); }
int omp_get_max_active_levels() { return 1; }
int omp_get_thread_limit() { return INT_MAX; }
int omp_get_dynamic() { return 0; }
void omp_set_dynamic(int /*is_dynamic*/) {}
int omp_get_num_places() { return 0; }
int omp_get_place_num_procs(int /*place*/) { return 0; }
void omp_get_place_proc_ids(int /*place*/, int* /*cores*/) {}
}
