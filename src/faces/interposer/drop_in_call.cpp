#include "faces/interposer/drop_in_call.hpp"

#include "core/fp_modes.hpp"
#include "cpu/host_blas.hpp"
#include "faces/interposer/diagnostics.hpp"
#include "faces/interposer/gpu.hpp"
#include "routines/trace.hpp"

namespace heddle::interposer {

using namespace detail;

namespace {

constexpr const char* on_cpu = "cpu";

std::string_view cause_of(const Error& error) {
  const std::string_view message = error.what();
  return message.substr(0, message.find(partly_updated));
}

}  // namespace

DropInCall::Choice DropInCall::choose() const {
  const Route at_best = route_on(best_case_machine());
  if (at_best.site == Site::cpu) return {at_best};
  const std::shared_ptr<OffloadTarget> gpu = acquire_gpu();
  return {gpu ? route_on(machine_with(gpu->properties())) : Route{Site::cpu, "no GPU is in use"}, gpu};
}

preload::Outcome DropInCall::run() {
  const Range range(call_.symbol.routine);
  const bool explains = call_.symbol.level >= 3 && is_logged();
  const auto [route, gpu] = choose();
  const std::string place = route.site != Site::cpu ? gpu->properties().name : on_cpu;
  if (explains) explain(place, route.explanation());
  preload::Outcome outcome{{"cpu"}, route.reason, work()};
  if (route.site != Site::cpu) {
    try {
      const cpu::TeamSize limit(library_.threads_allowed());
      if (run_on(*gpu)) place.copy(outcome.where.data(), outcome.where.size() - 1);
      return outcome;
    } catch (const Error& error) {
      report_gpu_failure(error);
      outcome.reason = reason_for(error.status());
      if (explains) explain(on_cpu, text("the GPU could not take it: ", cause_of(error)));
    }
  }
  run_on_cpu();
  return outcome;
}

Route DropInCall::route_on(const Machine& machine) const {
  if (!has_default_fp_modes()) return {Site::cpu, "the thread has set a rounding mode or a trap"};
  if (call_.symbol.level < 3)
    return is_forced() ? Route{Site::gpu, asked_for} : Route{Site::cpu, preload::below_level3};
  Workload asked = workload();
  if (is_forced()) asked.placement = Placement::gpu;
  return route_for(asked, machine);
}

void DropInCall::explain(std::string_view where, const std::string& why) const {
  log_line(text("# ", call_.symbol.routine, " runs on ", where, ": ", why));
}

void DropInCall::report_gpu_failure(const Error& cause) const {
  // Overlap and bad values are no fault of the GPU's. The program's library defines what such a call does.
  if (is_overlap(cause) || cause.status() == Status::invalid_value) return;
  const bool is_lasting = cause.status() == Status::device_failure;
  if (is_lasting) disable_gpu();
  static FirstWarning first_lasting;
  static FirstWarning first_passing;
  (is_lasting ? first_lasting
              : first_passing)(text(call_.symbol.routine, is_lasting ? " and all later calls run" : " runs",
                                    " on the CPU instead: ", cause_of(cause)));
}

bool ran_in_host_blas(const preload::BlasCall& call, void* function, double work) {
  if (function == nullptr) return false;
  const cpu::HostBlas::CallGuard guard(cpu::host_blas(), work);
  if (guard.is_granted()) call.forward(function);
  return guard.is_granted();
}

}  // namespace heddle::interposer
