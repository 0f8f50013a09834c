#include "core/service_thread.hpp"

#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>

#include <system_error>
#include <vector>

#include "core/fail.hpp"
#include "core/fp_modes.hpp"

namespace heddle::detail {

SignalsBlocked::SignalsBlocked() {
  sigset_t all;
  sigfillset(&all);
  // A check device handles its own page faults.
  sigdelset(&all, SIGSEGV);
  pthread_sigmask(SIG_SETMASK, &all, &before_);
}

SignalsBlocked::~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

void unbind_thread() {
  cpu_set_t allowed;
  CPU_ZERO(&allowed);
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> cores(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, cores.data());
    for (const int core : cores) CPU_SET(core, &allowed);
  }
  if (CPU_COUNT(&allowed) > 0) sched_setaffinity(0, sizeof(allowed), &allowed);
}

std::thread start_service_thread(const char* name, std::function<void()> body) try {
  const SignalsBlocked blocked;
  const DefaultFpModes modes;
  std::thread thread([body = std::move(body)] {
    unbind_thread();
    prctl(PR_SET_TIMERSLACK, 1000);  // In nanoseconds. By default a sleep may overrun by 50 microseconds.
    body();
  });
  // On a busy host, the thread may wait long for a core.
  pthread_setname_np(thread.native_handle(), name);
  return thread;
} catch (const std::system_error& error) {
  fail(Status::out_of_memory, "no thread can be started: ", error.what());
}

}  // namespace heddle::detail
