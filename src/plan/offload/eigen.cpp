#include "plan/offload/eigen.hpp"

#include <array>
#include <vector>

#include "core/fail.hpp"
#include "cpu/copy.hpp"
#include "cpu/host_blas.hpp"
#include "plan/offload/spectrum.hpp"
#include "plan/route.hpp"

namespace heddle::detail {
namespace {

int in_lapack(void* function, const Operand& a, const Operand& values, bool wants_vectors, double flops) {
  // LAPACK's integers must count the workspace.
  if (a.rows > 32000) fail(Status::invalid_size, "the host's LAPACK takes an eigenproblem of order 32000 at most");
  const auto n = static_cast<int>(a.rows);
  const auto ld = static_cast<int>(a.col_stride);
  // These are its least lengths, with room for a blocked reduction.
  const int length = 1 + (wants_vectors ? 70 + 2 * n : 70) * n;
  const int integer_length = 3 + 5 * n;
  std::vector<std::byte> work(length * size_of(a.type));
  std::vector<double> reals(is_complex(a.type) ? length : 0);
  std::vector<int> integers(integer_length);
  int info = 0;
  const auto call = [&](auto... rest) {
    using Length = std::size_t;
    reinterpret_cast<void (*)(const char*, const char*, const int*, void*, const int*, void*, void*, const int*,
                              decltype(rest)..., Length, Length)>(function)(
        wants_vectors ? "V" : "N", a.band.above == 0 ? "L" : "U", &n, a.data, &ld, values.data, work.data(), &length,
        rest..., 1, 1);
  };
  const cpu::HostBlas::CallGuard guard(cpu::host_blas(), flops);
  if (!guard.is_granted()) fail(Status::device_failure, "the process is exiting");
  is_complex(a.type) ? call(reals.data(), &length, integers.data(), &integer_length, &info)
                     : call(integers.data(), &integer_length, &info);
  return info;
}

}  // namespace

int solve_eigenproblem(GpuBackend* gpu, const Operand& a, const Operand& values, bool wants_vectors) {
  constexpr std::array names{"ssyevd_", "dsyevd_", "cheevd_", "zheevd_"};
  void* function = cpu::host_blas().find(names.at(static_cast<int>(a.type) - static_cast<int>(Type::f32)));
  const Workload call = workload_of(Decomposition::eigen, a.type, a.rows, a.rows, wants_vectors ? a.rows : 0);
  if (gpu != nullptr && (function == nullptr || route_for(call, machine_with(gpu->properties())).site != Site::cpu)) {
    try {
      LocalTarget target(*gpu);
      const Spectrum spectrum(target, a);
      cpu::copy_stored(values, spectrum.values());
      if (wants_vectors) cpu::copy_stored(a.plain(), spectrum.u());
      return 0;
    } catch (const Error&) {
      if (function == nullptr) throw;
    }
  }
  if (function == nullptr) fail(Status::no_device, "an eigenproblem needs cuSOLVER, or a host BLAS with a LAPACK");
  return in_lapack(function, a, values, wants_vectors, call.flops);
}

}  // namespace heddle::detail
