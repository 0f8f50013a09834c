// Takes a call of cuBLAS's gemm family where heddle is quicker, and passes on the rest.

#include "core/access.hpp"
#include "core/cublas_codes.hpp"
#include "core/nvidia_switches.hpp"
#include "core/reentry_guard.hpp"
#include "cuda/caller.hpp"
#include "faces/interposer/cublas_request.hpp"
#include "faces/interposer/diagnostics.hpp"
#include "faces/interposer/event_timing.hpp"
#include "faces/interposer/gpu.hpp"
#include "faces/interposer/handle.hpp"
#include "kernels/number.hpp"
#include "plan/devices.hpp"
#include "plan/route.hpp"
#include "routines/trace.hpp"

namespace heddle::interposer {
namespace {

using namespace detail;

constexpr std::string_view by_cublas = "cuBLAS";

Workload workload_of(const CublasRequest& r) {
  const bool is_blas_type = real_type(r.d.type) == Type::f32 || real_type(r.d.type) == Type::f64;
  const bool is_tf32 = real_type(r.d.type) == Type::f32 && is_tf32_forced();
  const bool may_emulate = is_blas_type && !is_tf32 && allowed_math(Math::automatic, r.d.type) != Math::ieee;
  return {.caller = Caller::cublas,
          .type = r.d.type,
          .m = r.d.rows,
          .n = r.d.cols,
          .k = r.a.cols,
          .batch = r.d.batch.count,
          .has_resident = true,
          .placement = is_forced() ? Placement::gpu : Placement::automatic,
          .may_emulate = may_emulate && r.a.type == r.d.type && r.b.type == r.d.type && !r.d.batch.by_pointers};
}

bool may_run(const CublasRequest& r) {
  static const bool is_barred = [] {
    const std::string device = environment("HEDDLE_DEVICE");
    return device == "cpu" || device.starts_with("check");
  }();
  return !is_barred && r.is_ordinary && r.a.cols > 0 &&
         route_for(workload_of(r), best_case_machine()).site == Site::gpu;
}

// The call's stream, as heddle can use it.
struct CallStream {
  Stream stream;
  bool is_foreign;  // The call is in a context other than the primary one, so `stream` is a new stream of heddle's.
  bool is_captured;
};

std::optional<CallStream> call_stream_of(const CublasRequest& r) {
  const Device gpu = Device::holding(r.d.data);
  if (gpu.properties().kind != DeviceKind::cuda) return std::nullopt;
  const cuda::Capture capture = cuda::capture_of(r.stream);
  const bool is_foreign = cuda::has_foreign_context(*gpu_behind(Access::backend(gpu)));
  if (capture == cuda::Capture::broken || (is_foreign && capture == cuda::Capture::active)) return std::nullopt;
  return CallStream{is_foreign ? Stream(gpu, Ordering::independent) : Stream::adopt(r.stream, gpu), is_foreign,
                    capture == cuda::Capture::active};
}

// Returns a cuBLAS status; or nullopt, with nothing written, to leave the call to cuBLAS.
std::optional<int> try_run(const char* name, const CublasRequest& r, const CallStream& call_stream) {
  bool has_written = false;
  try {
    InterposedHandle handle(call_stream.stream);
    Workload workload = workload_of(r);
    workload.may_emulate &= !call_stream.is_foreign && handle.math() != Math::ieee;
    if (route_for(workload, machine_with(call_stream.stream.device().properties())).site != Site::gpu)
      return std::nullopt;
    handle.set_merging(Merging::off);
    handle.set_placement(Placement::automatic);
    handle.set_pointer_mode(r.pointer_mode);
    if (call_stream.is_foreign) cuda::wait_for_context();
    gemm(handle, r.alpha, r.a, r.b, r.beta, r.c, r.d);
    has_written = true;
    if (r.bias) axpy(handle, 1, *r.bias, batched(Vector{r.d.data, r.d.type, r.d.rows}, r.d.cols, r.d.ld));
    if (call_stream.is_foreign) call_stream.stream.wait();
    return 0;
  } catch (const Error& error) {
    static FirstWarning first;
    if (has_written || error.status() == Status::device_failure) {
      first(text(name, " failed: ", error.what()));
      return cublas::execution_failed;
    }
    // cuBLAS reports bad arguments in its own way, and can run with no workspace.
    if (is_forced() || error.status() == Status::out_of_memory) first(text(name, " is left to cuBLAS: ", error.what()));
    return std::nullopt;
  }
}

void log(const char* name, const CublasRequest& r, std::string_view where) {
  TracedArguments arguments{.matrices = {{"A", r.a}, {"B", r.b}, {"C", r.d}}};
  if (r.pointer_mode == PointerMode::host && r.is_ordinary && r.alpha.address() != nullptr &&
      r.beta.address() != nullptr) {
    arguments.scalars = {{"alpha", resolved({r.alpha.address(), r.alpha.type()})},
                         {"beta", resolved({r.beta.address(), r.beta.type()})}};
  }
  line_of("gemm", arguments, r.d.batch.count, "").write(text(where, ' ', name));
}

double work_of(const CublasRequest& r) {
  const auto real = [](Index count) { return static_cast<double>(count); };
  return (is_complex(r.a.type) ? 8 : 2) * real(r.d.rows) * real(r.d.cols) * real(r.a.cols) * real(r.d.batch.count);
}

// An error in heddle's own bookkeeping must not stop the program's call.
template <class F>
auto ignoring_errors(F f) -> decltype(f()) {
  try {
    return f();
  } catch (const Error&) {
    return std::nullopt;
  }
}

template <class Arguments>
int interpose(const preload::CublasCall<Arguments>& call) {
  const ReentryGuard<cublas::Interface> guard;
  if (guard.is_nested()) return preload::declined;

  const std::optional<CublasRequest> request = read(call);
  const bool is_wanted = request && may_run(*request);
  std::optional<CallStream> call_stream;
  if (is_wanted || (request && is_reported())) call_stream = ignoring_errors([&] { return call_stream_of(*request); });
  const auto now = [&] {
    const bool is_timed = call_stream && !call_stream->is_captured && is_reported();
    return ignoring_errors([&] { return is_timed ? std::optional(call_stream->stream.record()) : std::nullopt; });
  };

  const Range range(call.name);
  const std::optional<Event> start = now();
  const std::optional<int> status =
      is_wanted && call_stream ? try_run(call.name, *request, *call_stream) : std::nullopt;
  if (status) {
    call.status = *status;
  } else {
    call.forward(call.binding.target);
  }
  const std::string_view where = status ? call_stream->stream.device().properties().name : by_cublas;
  if (CallCounters::Row* row = counter_row(call.name, where, false)) {
    ++row->calls;
    const std::optional<Event> stop = now();
    if (start && stop && (status || !call_stream->is_foreign)) count_when_done(*row, *start, *stop, work_of(*request));
  }
  if (request && call.status == 0 && is_logged()) log(call.name, *request, where);
  return preload::handled;
}

}  // namespace
}  // namespace heddle::interposer

using heddle::preload::CublasCall;

int heddle_interpose_cublas_1(const CublasCall<heddle::preload::CublasGemm>& call) {
  return heddle::interposer::interpose(call);
}

int heddle_interpose_cublas_lt_1(const CublasCall<heddle::preload::CublasLtMatmul>& call) {
  return heddle::interposer::interpose(call);
}
