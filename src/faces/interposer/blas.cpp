// Runs a call of the drop-in BLAS or LAPACK by the routine table.

#include <heddle/blas.hpp>
#include <optional>

#include "core/fp_modes.hpp"
#include "core/reentry_guard.hpp"
#include "faces/interposer/blas_request.hpp"
#include "faces/interposer/condition.hpp"
#include "faces/interposer/diagnostics.hpp"
#include "faces/interposer/drop_in_call.hpp"
#include "faces/interposer/gathering.hpp"
#include "faces/interposer/handle.hpp"
#include "faces/interposer/spectral.hpp"
#include "plan/offload/offloader.hpp"

namespace heddle::interposer {
namespace {

using namespace detail;

InterposedHandle cpu_handle(Offloader* offloader = nullptr) {
  return InterposedHandle(Stream(Device::cpu(), Ordering::independent), offloader);
}

class TableCall final : public DropInCall {
 public:
  TableCall(const preload::BlasCall& call, const BlasRequest& request)
      : DropInCall(call, request.conventions()), request_(request) {}

 private:
  [[nodiscard]] double work() const override { return request_.work(); }
  [[nodiscard]] Workload workload() const override { return request_.workload(); }

  void compute(const Handle& handle) const {
    const LapackExtras* lapack = request_.lapack();
    if (lapack != nullptr) lapack->set_info(0);
    request_.run(handle);
    if (lapack != nullptr) lapack->report_length();
  }

  bool run_on(OffloadTarget& gpu) override {
    Offloader offloader(gpu);
    compute(cpu_handle(&offloader));
    if (offloader.gpu_failure()) report_gpu_failure(*offloader.gpu_failure());
    return !last_kernel().starts_with("cpu.");
  }

  void run_on_cpu() override {
    if (request_.ran_as_transposition()) return;
    if (call().binding.target != nullptr) return call().forward(call().binding.target);
    // The host BLAS is faster than the CPU device, which builds level 3 from products.
    if (request_.suits_host_blas() && has_default_fp_modes() &&
        ran_in_host_blas(call(), request_.in_host_blas(), work()))
      return;
    try {
      compute(cpu_handle());
    } catch (const Error& cause) {
      if (ran_in_host_blas(call(), request_.in_host_blas(), work())) return;
      if (request_.level() == 1 && is_overlap(cause)) return request_.run_in_order(cpu_handle());
      // BLAS has no way to return an error.
      std::fprintf(stderr, "heddle: error: %s; nothing was written\n", cause.what());
      // LAPACKE gives this value when it lacks memory.
      constexpr int no_memory = -1010;
      if (const LapackExtras* lapack = request_.lapack())
        lapack->set_info(cause.status() == Status::out_of_memory ? no_memory : -1);
    }
  }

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

void interpose(const preload::BlasCall& call, preload::Outcome& outcome, int& answer) {
  if (call.symbol.parameters != nullptr) {
    outcome = std::string_view(call.symbol.routine).ends_with("con") ? run_condition(call) : run_spectral(call);
    answer = preload::handled;
    return;
  }
  if (call.sweep != nullptr && gather(call, outcome)) {
    answer = preload::handled;
    return;
  }
  // A LAPACK that is given a call makes BLAS calls of its own, which may still be worth a GPU.
  std::optional<ReentryGuard<preload::BlasCall>> guard;
  if (!call.symbol.is_solver() && guard.emplace().is_nested() && call.binding.target != nullptr) return;
  if (!BlasRequest::can_read(call)) return;
  const BlasRequest request(call);
  if (const std::optional<int> early = answer_at_once(call, request)) {
    answer = *early;
    return;
  }

  // The line is built first, since the call may overwrite its own scalars.
  const std::optional<CallLine> line = is_logged() ? std::optional(request.line()) : std::nullopt;
  outcome = TableCall(call, request).run();
  answer = preload::handled;
  if (line) line->write(text(outcome.where.data(), ' ', call.symbol.symbol.name));
}

}  // namespace

bool would_move(const preload::BlasCall& call, const BlasRequest& request) { return TableCall(call, request).moves(); }

}  // namespace heddle::interposer

// Any exception that gets this far, such as the log's lack of memory, comes before the first write or after the last.
// So `answer` is still right.
int heddle_interpose_blas_3(const heddle::preload::BlasCall& call, heddle::preload::Outcome& outcome) {
  int answer = heddle::preload::declined;
  try {
    heddle::interposer::interpose(call, outcome, answer);
  } catch (const heddle::Error&) {   // NOLINT(bugprone-empty-catch)
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch)
  }
  return answer;
}
