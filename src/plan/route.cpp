#include "plan/route.hpp"

#include <algorithm>
#include <iomanip>

#include "core/fail.hpp"
#include "core/operand.hpp"

namespace heddle::detail {
namespace {

// Measured on a Xeon beside an H100, in seconds, bytes and FP64 operations.
constexpr double flops_per_vector_byte = 0.7e9;
constexpr double core_bytes = 8e9;
constexpr double host_bytes = 22e9;  // Copied between pageable and pinned memory, however many cores take part.
constexpr double team_latency = 250e-6;
constexpr double gpu_latency = 250e-6;
constexpr double gpu_item_latency = 40e-6;
constexpr double panel_cycles = 5000;  // For each column of a factorisation, apart from its large products.

bool is_f64(const Workload& call) { return real_type(call.type) == Type::f64; }

double cpu_seconds(const Workload& call, const Host& host) {
  const double alone = call.flops / (flops_per_vector_byte * host.vector_bytes * (is_f64(call) ? 1 : 2));
  const double threaded =
      std::max(alone / host.blas_cores, std::max(call.bytes / host.blas_cores, call.serial_bytes) / core_bytes);
  return std::min(std::max(alone, threaded), team_latency + threaded) +
         call.reduction_bytes / (core_bytes * host.blas_cores);
}

// cuSOLVER 12.4's reduction waits at each column, and reads what is left of a triangle. Its products reach about half
// of the plain rate.
double vendor_solver_seconds(const Workload& call, const Machine& machine) {
  constexpr double column_seconds = 23e-6;
  const ChipModel& chip = machine.chip;
  const auto order = static_cast<double>(call.k);
  const double read_bytes = order * order * order / 6 * static_cast<double>(size_of(call.type));
  const double flops_per_cycle = is_f64(call) ? std::max(chip.peak.f64, chip.peak.f64_tensor) : chip.peak.f32;
  return column_seconds * static_cast<double>(call.panel_columns) +
         (read_bytes / chip.memory_bytes + call.vendor_flops / (flops_per_cycle * chip.hertz)) /
             machine.multiprocessors;
}

double gpu_seconds(const Workload& call, const Machine& machine) {
  const ChipModel& chip = machine.chip;
  const double copying = std::min({machine.host.cores * core_bytes, host_bytes, chip.link_bytes});
  const double moving = call.bytes / (call.has_pageable ? copying : chip.link_bytes);
  const double computing = call.flops / ((is_f64(call) ? chip.f64_flops : chip.f32_flops) * machine.multiprocessors);
  if (call.vendor_flops > 0) return gpu_latency + moving + vendor_solver_seconds(call, machine);
  if (call.is_solver)
    return gpu_latency + moving + computing + panel_cycles / chip.hertz * static_cast<double>(call.panel_columns);
  // The two overlap, but for the first upload and the last download.
  return gpu_latency + gpu_item_latency * static_cast<double>(call.batch - 1) + std::max(moving, computing) +
         std::min(moving, computing) / 4;
}

Route beside_cublas(const Workload& call, const ChipModel& chip) {
  if (call.placement == Placement::gpu) return {Site::gpu, asked_for};
  const Index lead = is_f64(call) ? chip.f64_lead : chip.f32_lead;
  if (!call.may_emulate || lead == 0) return {Site::cublas, "heddle has no quicker way to do it on this GPU"};
  const Index least = call.is_triangular ? std::max<Index>(2 * lead, call.is_solver ? 4096 : 2048) : lead;
  // C must have tiles for much of the GPU, and every size must repay the packing.
  const double area = static_cast<double>(call.m) * static_cast<double>(call.n);
  const bool is_large =
      std::min({call.m, call.n, call.k}) >= least && area >= 0x1p20 && area * static_cast<double>(call.k) >= 0x1p30;
  return is_large ? Route{Site::gpu, "it is large enough to emulate"} : Route{Site::cublas, too_small};
}

// The route for operands that are not pageable. The call stays on the GPU, so that it can be asynchronous.
Route on_reachable_operands(const Workload& call) {
  if (!call.has_pinned) return {Site::gpu, "its operands are in its memory"};
  if (call.placement == Placement::gpu || call.placement == Placement::both) return {Site::tiled, asked_for};
  const double volume = static_cast<double>(call.m) * static_cast<double>(call.n) * static_cast<double>(call.k);
  return std::min({call.m, call.n, call.k}) >= 256 && volume >= 0x1p27
             ? Route{Site::tiled, "a kernel would read its pinned operands over the bus many times"}
             : Route{Site::gpu, "it is small enough to read pinned memory in place"};
}

Route on_host_operands(const Workload& call, const Machine& machine) {
  if (call.placement == Placement::cpu) return {Site::cpu, asked_for};
  const double on_cpu = cpu_seconds(call, machine.host);
  const double on_gpu = gpu_seconds(call, machine);
  const bool takes_helpers = call.names_helpers;
  if (call.placement == Placement::both) {
    // The CPU is slower in a shared call, since it has fewer cores and narrow blocks.
    constexpr double slowing = 4;
    return {Site::both, asked_for, takes_helpers, on_gpu / (on_gpu + slowing * on_cpu)};
  }
  if (!call.has_pageable) return call.names_helpers ? Route{Site::tiled, asked_for, true} : on_reachable_operands(call);
  if (call.placement == Placement::gpu) return {Site::tiled, asked_for, takes_helpers};
  // A Cholesky solve has few operations, but one core reads its factor twice, which takes as long.
  const bool is_short = call.flops < least_drop_in_flops && call.serial_bytes - call.bytes < 0x1p26;
  if (call.caller == Caller::blas && is_short) return {Site::cpu, too_small};
  if (on_cpu <= on_gpu) return {Site::cpu, "the CPU is quicker", false, 0, on_cpu, on_gpu};
  return {Site::tiled, "the GPU is quicker", takes_helpers, 0, on_cpu, on_gpu};
}

}  // namespace

Workload workload_of(Decomposition::Method method, Type type, Index m, Index n, Index vectors) {
  const bool is_eigen = method == Decomposition::eigen;
  const Index order = std::min(m, n);
  const double area = static_cast<double>(m) * static_cast<double>(n);
  const double cube = static_cast<double>(order) * static_cast<double>(order) * static_cast<double>(order);
  const double block = area * static_cast<double>(order);
  const double forming = area * static_cast<double>(vectors);
  const double parts = is_complex(type) ? 4 : 1;
  const auto size = static_cast<double>(size_of(type));
  // The GPU always forms the vectors, and the host reads them twice more, to check and to store them.
  const double square_u = static_cast<double>(std::max(m, n)) * static_cast<double>(std::max(vectors, order));
  const double results = square_u + (is_eigen ? 0 : static_cast<double>(order) * static_cast<double>(order));
  // The vendor's SVD is a polar decomposition by iteration, and then an eigenproblem.
  return {.caller = Caller::blas,
          .type = type,
          .k = order,
          .flops = parts * (is_eigen ? 4 * cube / 3 + 3 * forming : 2 * block + 2 * cube / 3 + 6 * forming),
          .bytes = size * (2 * area + 3 * results),
          .is_solver = true,
          .panel_columns = is_eigen ? order : 2 * order,
          .vendor_flops = parts * (is_eigen ? 2 * cube : 4 * square_u * static_cast<double>(order) + 40 * cube),
          .reduction_bytes = size * cube * (is_eigen ? 1.0 / 6 : 2.0 / 3),
          .has_pageable = true};
}

std::string Route::explanation() const {
  if (gpu_seconds == 0) return reason;
  return text(reason, std::setprecision(3), " (cpu ", 1e3 * cpu_seconds, " ms, gpu ", 1e3 * gpu_seconds, " ms)");
}

Route route_for(const Workload& call, const Machine& machine) {
  if (call.caller == Caller::cublas) return beside_cublas(call, machine.chip);
  if (!call.has_resident) return on_host_operands(call, machine);
  return call.has_pageable ? Route{Site::tiled, "an operand is in its memory"} : on_reachable_operands(call);
}

}  // namespace heddle::detail
