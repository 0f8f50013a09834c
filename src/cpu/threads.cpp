#include "cpu/threads.hpp"

#include <atomic>
#include <chrono>
#include <latch>
#include <vector>

#include "core/fp_modes.hpp"
#include "core/service_thread.hpp"
#include "cpu/copy_pool.hpp"
#include "cpu/team.hpp"

namespace heddle::detail::cpu {
namespace {

bool can_start(int count) {
  std::latch all_started(1);
  std::vector<std::thread> threads;
  try {
    threads.reserve(count);
    while (std::ssize(threads) < count)
      threads.push_back(start_service_thread("heddle-probe", [&] { all_started.wait(); }));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the count shows it.
  }
  all_started.count_down();
  for (std::thread& thread : threads) thread.join();
  return std::ssize(threads) == count;
}

}  // namespace

// The runtime keeps a team's threads for its caller's next team, so each size is tried only once.
int startable_team(int threads) {
  using Clock = std::chrono::steady_clock;
  static thread_local int largest = 1;
  static thread_local Clock::time_point next_try;
  if (threads > largest && Clock::now() >= next_try) {
    if (can_start(threads - largest)) {
      largest = threads;
    } else {
      next_try = Clock::now() + std::chrono::seconds(1);
    }
  }
  return std::min(threads, largest);
}

void run_on_threads(Index count, int threads, const std::function<void(Index, int)>& f) {
  // OpenMP's threads keep the rounding mode that they were started in, and the host BLAS would later compute on them.
  const bool may_start_team = rounds_to_nearest();
  if (may_start_team) threads = startable_team(threads);
  if (threads == 1) {
    for (Index item = 0; item < count; ++item) f(item, 0);
    return;
  }
  std::fenv_t callers{};
  std::fegetenv(&callers);
  std::atomic<int> raised = 0;
  const auto in_callers_modes = [&](const std::function<void()>& work) {
    std::fenv_t own{};
    std::fegetenv(&own);
    std::fesetenv(&callers);
    work();
    raised |= std::fetestexcept(FE_ALL_EXCEPT);
    std::fesetenv(&own);
  };
  if (may_start_team) {
    run_on_team(count, threads, f, std::cref(in_callers_modes));
  } else {
    pool_for(count, threads, [&](Index item, int thread) { in_callers_modes([&] { f(item, thread); }); });
  }
  // Raising a flag that is already set could trigger a trap.
  std::feraiseexcept(raised & ~std::fetestexcept(FE_ALL_EXCEPT));
}

}  // namespace heddle::detail::cpu
