// Decides where a call of the drop-in BLAS or LAPACK runs, and runs it.

#include <omp.h>

#include <heddle/blas.hpp>
#include <optional>

#include "core/fp_modes.hpp"
#include "core/reentry_guard.hpp"
#include "cpu/host_blas.hpp"
#include "faces/interposer/blas_request.hpp"
#include "faces/interposer/call_counters.hpp"
#include "faces/interposer/diagnostics.hpp"
#include "faces/interposer/gpu.hpp"
#include "faces/interposer/handle.hpp"
#include "plan/offload/offloader.hpp"
#include "routines/trace.hpp"

namespace heddle::interposer {
namespace {

using namespace detail;

constexpr const char* on_cpu = "cpu";

InterposedHandle cpu_handle(Offloader* offloader = nullptr) {
  return InterposedHandle(Stream(Device::cpu(), Ordering::independent), offloader);
}

// Once BLAS's own checks have passed, only overlapping operands can cause these errors.
bool is_overlap(const Error& cause) {
  return cause.status() == Status::invalid_pointer || cause.status() == Status::invalid_size;
}

class BlasInterposer {
 public:
  BlasInterposer(const preload::BlasCall& call, const BlasRequest& request) : call_(call), request_(request) {}

  // Returns where it ran.
  std::string run() {
    Route route = route_on(best_case_machine());
    if (route.site != Site::cpu) {
      const std::shared_ptr<OffloadTarget> gpu = acquire_gpu();
      route = gpu ? route_on(machine_with(gpu->properties())) : Route{Site::cpu, "no GPU is in use"};
      if (route.site != Site::cpu) {
        explain(gpu->properties().name, route);
        if (ran_on(*gpu)) return last_kernel().starts_with("cpu.") ? on_cpu : gpu->properties().name;
        route = {Site::cpu, "the GPU could not take it"};
      }
    }
    explain(on_cpu, route);
    run_on_cpu();
    return on_cpu;
  }

 private:
  [[nodiscard]] Route route_on(const Machine& machine) const {
    if (!has_default_fp_modes()) return {Site::cpu, "the thread has set a rounding mode or a trap"};
    if (request_.level() < 3) return {is_forced() ? Site::gpu : Site::cpu, ""};
    Workload workload = request_.workload();
    if (is_forced()) workload.placement = Placement::gpu;
    return route_for(workload, machine);
  }

  void compute(const Handle& handle) const {
    const LapackExtras* lapack = request_.lapack();
    if (lapack != nullptr) lapack->set_info(0);
    request_.run(handle);
    if (lapack != nullptr) lapack->report_length();
  }

  void explain(std::string_view where, const Route& route) const {
    if (request_.level() >= 3 && is_logged())
      log_line(text("# ", call_.symbol.routine, " runs on ", where, ": ", route.explanation()));
  }

  // Returns false, with nothing written, if the GPU could not run the call.
  bool ran_on(OffloadTarget& gpu) {
    try {
      Offloader offloader(gpu);
      compute(cpu_handle(&offloader));
      if (offloader.gpu_failure()) report_gpu_failure(*offloader.gpu_failure());
      return true;
    } catch (const Error& error) {
      report_gpu_failure(error);
      return false;
    }
  }

  void report_gpu_failure(const Error& cause) const {
    // Overlap and bad values are no fault of the GPU's. The program's library defines what such a call does.
    if (is_overlap(cause) || cause.status() == Status::invalid_value) return;
    const bool is_lasting = cause.status() == Status::device_failure;
    if (is_lasting) disable_gpu();
    const std::string_view why = cause.what();
    static FirstWarning first_lasting;
    static FirstWarning first_passing;
    (is_lasting ? first_lasting
                : first_passing)(text(call_.symbol.routine, is_lasting ? " and all later calls run" : " runs",
                                      " on the CPU instead: ", why.substr(0, why.find(partly_updated))));
  }

  void run_on_cpu() const {
    if (request_.ran_as_transposition()) return;
    if (call_.binding.target != nullptr) return call_.forward(call_.binding.target);
    // The host BLAS is faster than the CPU device, which builds level 3 from products.
    if (request_.suits_host_blas() && has_default_fp_modes() && ran_in_host_blas()) return;
    try {
      compute(cpu_handle());
    } catch (const Error& cause) {
      if (ran_in_host_blas()) return;
      if (request_.level() == 1 && is_overlap(cause)) return request_.run_in_order(cpu_handle());
      // BLAS has no way to return an error.
      std::fprintf(stderr, "heddle: error: %s; nothing was written\n", cause.what());
      // LAPACKE gives this value when it lacks memory.
      constexpr int no_memory = -1010;
      if (const LapackExtras* lapack = request_.lapack())
        lapack->set_info(cause.status() == Status::out_of_memory ? no_memory : -1);
    }
  }

  [[nodiscard]] bool ran_in_host_blas() const {
    void* function = request_.in_host_blas();
    if (function == nullptr) return false;
    const cpu::HostBlas::CallGuard guard(cpu::host_blas(), request_.work());
    if (guard.is_granted()) call_.forward(function);
    return guard.is_granted();
  }

  const preload::BlasCall& call_;
  const BlasRequest& request_;
};

// A bad argument or a workspace query needs no computing. Returns the answer to one, or nothing for any other call.
std::optional<int> answer_at_once(const preload::BlasCall& call, const BlasRequest& request) {
  const int position = request.first_bad();
  const LapackExtras* lapack = request.lapack();
  if (position == 0 && (lapack == nullptr || !lapack->is_query())) return std::nullopt;
  // The program's LAPACK may get the call itself, so it must choose the workspace.
  if (lapack == nullptr || call.binding.target != nullptr) return position > 0 ? position : preload::declined;
  lapack->set_info(-position);
  if (position == 0) lapack->report_length();
  return position > 0 ? position : preload::handled;
}

void interpose(const preload::BlasCall& call, int& answer) {
  // A LAPACK that is given a call makes BLAS calls of its own, which may still be worth a GPU.
  std::optional<ReentryGuard<preload::BlasCall>> guard;
  if (!call.symbol.is_solver && guard.emplace().is_nested() && call.binding.target != nullptr) return;
  if (!BlasRequest::can_read(call)) return;
  const BlasRequest request(call);
  if (const std::optional<int> early = answer_at_once(call, request)) {
    answer = *early;
    return;
  }

  const char* routine = call.symbol.routine;
  const Range range(routine);
  // The line is built first, since the call may overwrite its own scalars.
  const std::optional<CallLine> line = is_logged() ? std::optional(request.line()) : std::nullopt;
  const double start = is_reported() ? omp_get_wtime() : 0;
  const std::string where = BlasInterposer(call, request).run();
  answer = preload::handled;
  if (CallCounters::Row* row = counter_row(routine, where, request.level() < 3)) {
    ++row->calls;
    row->seconds += omp_get_wtime() - start;
    row->work += request.work();
  }
  if (line) line->write(text(where, ' ', call.symbol.symbol.name));
}

}  // namespace
}  // namespace heddle::interposer

// Any exception that gets this far, such as the log's lack of memory, comes before the first write or after the last.
// So `answer` is still right.
int heddle_interpose_blas_1(const heddle::preload::BlasCall& call) {
  int answer = heddle::preload::declined;
  try {
    heddle::interposer::interpose(call, answer);
  } catch (const heddle::Error&) {   // NOLINT(bugprone-empty-catch)
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch)
  }
  return answer;
}
