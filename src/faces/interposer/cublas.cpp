// Takes a call of cuBLAS or cuSOLVER where heddle is quicker, and passes on the rest.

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
#include "faces/interposer/routine_request.hpp"
#include "plan/devices.hpp"
#include "plan/route.hpp"
#include "routines/trace.hpp"

namespace heddle::interposer {
namespace {

using namespace detail;

struct Library {
  std::string_view name;
  int execution_failed;
};

Workload workload_of(const VendorRequest& r) {
  Workload workload = r.workload();
  workload.caller = Caller::cublas;
  workload.has_resident = true;
  workload.placement = is_forced() ? Placement::gpu : Placement::automatic;
  const bool is_tf32 = real_type(workload.type) == Type::f32 && is_tf32_forced();
  workload.may_emulate &= !is_tf32 && allowed_math(Math::automatic, workload.type) != Math::ieee;
  return workload;
}

// The kind of device whose memory heddle may compute on, if any.
DeviceKind wanted_kind() {
  static const DeviceKind kind = [] {
    const std::string device = environment("HEDDLE_DEVICE");
    if (device.starts_with("check")) return DeviceKind::check;
    return device == "cpu" || device.starts_with("hip") ? DeviceKind::cpu : DeviceKind::cuda;
  }();
  return kind;
}

// The route on the quickest GPU.
Route best_route(const VendorRequest& r) {
  if (wanted_kind() == DeviceKind::cpu) return {Site::cublas, asked_for};
  if (!r.is_ordinary) return {Site::cublas, "it asks for a mode that heddle lacks"};
  const Workload workload = workload_of(r);
  return workload.k > 0 ? route_for(workload, best_case_machine()) : Route{Site::cublas, too_small};
}

// The call's stream, as heddle can use it.
struct CallStream {
  Stream stream;
  bool is_foreign;  // The call is in a context other than the primary one, so `stream` is a new stream of heddle's.
  bool is_captured;
};

std::optional<CallStream> call_stream_of(const VendorRequest& r) {
  const Device gpu = Device::holding(r.output());
  // A check device stands in for the GPU in tests, with its null stream for every CUDA stream.
  if (gpu.properties().kind == DeviceKind::check) return CallStream{Stream::null(gpu), false, false};
  if (gpu.properties().kind != DeviceKind::cuda) return std::nullopt;
  const cuda::Capture capture = cuda::capture_of(r.stream);
  const bool is_foreign = cuda::has_foreign_context(*gpu_behind(Access::backend(gpu)));
  if (capture == cuda::Capture::broken || (is_foreign && capture == cuda::Capture::active)) return std::nullopt;
  return CallStream{is_foreign ? Stream(gpu, Ordering::independent) : Stream::adopt(r.stream, gpu), is_foreign,
                    capture == cuda::Capture::active};
}

// Returns one of the library's statuses; or nullopt, with nothing written, to leave the call to it.
std::optional<int> try_run(const char* name, const Library& library, const VendorRequest& r,
                           const CallStream& call_stream, const char*& reason) {
  if (call_stream.stream.device().properties().kind != wanted_kind()) return std::nullopt;
  bool has_written = false;
  try {
    InterposedHandle handle(call_stream.stream);
    Workload workload = workload_of(r);
    workload.may_emulate &= !call_stream.is_foreign && handle.math() != Math::ieee;
    const Route route = route_for(workload, machine_with(call_stream.stream.device().properties()));
    reason = route.reason;
    if (route.site != Site::gpu) return std::nullopt;
    handle.set_merging(Merging::off);
    handle.set_placement(Placement::automatic);
    handle.set_pointer_mode(r.pointer_mode);
    if (call_stream.is_foreign) cuda::wait_for_context();
    r.run(handle, has_written);
    if (call_stream.is_foreign) call_stream.stream.wait();
    return 0;
  } catch (const Error& error) {
    static FirstWarning first;
    reason = reason_for(error.status());
    if (has_written || error.status() == Status::device_failure) {
      first(text(name, " failed: ", error.what()));
      return library.execution_failed;
    }
    // The library reports bad arguments in its own way, and can run with no workspace.
    if (is_forced() || error.status() == Status::out_of_memory)
      first(text(name, " is left to ", library.name, ": ", error.what()));
    return std::nullopt;
  }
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

std::optional<Event> record_on(const std::optional<CallStream>& call_stream) {
  if (!call_stream || call_stream->is_captured) return std::nullopt;
  return ignoring_errors([&] { return std::optional(call_stream->stream.record()); });
}

template <class Arguments>
int interpose(const preload::CublasCall<Arguments>& call) {
  const bool is_cusolver = std::string_view(call.name).starts_with("cusolver");
  const Library library =
      is_cusolver ? Library{"cuSOLVER", cusolver::execution_failed} : Library{"cuBLAS", cublas::execution_failed};
  // A cuSOLVER that is given a call makes cuBLAS calls of its own, which heddle may still do faster.
  std::optional<ReentryGuard<cublas::Interface>> guard;
  if (!is_cusolver && guard.emplace().is_nested()) return preload::declined;

  const auto request = read(call);
  Route route = request ? best_route(*request) : Route{Site::cublas, "heddle lacks this form of call"};
  const bool is_wanted = route.site == Site::gpu;
  // Two events would slow a short call.
  constexpr double least_timed_flops = 0x1p32;
  const Workload workload = request ? request->workload() : Workload{};
  const bool is_timed = call.counters != nullptr && (is_wanted || workload.flops >= least_timed_flops);
  std::optional<CallStream> call_stream;
  if (is_wanted || is_timed) call_stream = ignoring_errors([&] { return call_stream_of(*request); });
  const auto now = [&] { return is_timed ? record_on(call_stream) : std::nullopt; };

  if (is_wanted) route.reason = "its operands are not in a GPU that heddle may use";
  const Range range(call.name);
  const std::optional<Event> start = now();
  const std::optional<int> status =
      is_wanted && call_stream ? try_run(call.name, library, *request, *call_stream, route.reason) : std::nullopt;
  if (status) {
    call.status = *status;
  } else {
    call.forward(call.binding.target);
  }
  const std::string_view where = status ? call_stream->stream.device().properties().name : library.name;
  if (auto* row = call.counters != nullptr ? call.counters->row_for(call.name, where, route.reason, false) : nullptr) {
    row->add_call(std::max({workload.m, workload.n, workload.k}));
    const std::optional<Event> stop = now();
    if (start && stop && (status || !call_stream->is_foreign)) count_when_done(*row, *start, *stop, workload.flops);
  }
  if (request && call.status == 0 && is_logged()) request->line().write(text(where, ' ', call.name));
  return preload::handled;
}

}  // namespace
}  // namespace heddle::interposer

using heddle::preload::CublasCall;

int heddle_interpose_cublas_2(const CublasCall<heddle::preload::CublasGemm>& call) {
  return heddle::interposer::interpose(call);
}

int heddle_interpose_vendor_routine_2(const CublasCall<heddle::preload::VendorRoutine>& call) {
  return heddle::interposer::interpose(call);
}

int heddle_interpose_cublas_lt_2(const CublasCall<heddle::preload::CublasLtMatmul>& call) {
  return heddle::interposer::interpose(call);
}
