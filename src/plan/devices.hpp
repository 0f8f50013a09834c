/// Which devices there are, and which one a name means. The GPU driver is first touched when a name needs it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/gpu_backend.hpp"

namespace heddle::detail {

namespace check {
class CheckBackend;
}  // namespace check

Backend& cpu_backend();
/// `kind` is cuda or hip.
Backend& gpu_backend(DeviceKind kind, int index);
Backend& check_backend(int index);
/// The simulator beneath check_backend's merging layer.
check::CheckBackend& check_simulator(int index);
/// The GPU beneath a public backend's merging layer. Null for the CPU.
GpuBackend* gpu_behind(Backend& backend);
Backend& backend_named(std::string_view name);
/// The one that HEDDLE_DEVICE named when this was first called.
Backend& default_backend();

/// The GPU that the program or its launcher chose, not yet opened: that of the thread's CUDA context, or else the one
/// for its local rank, or else the first.
struct ChosenGpu {
  Backend* backend = nullptr;
  std::string problem;  ///< Why there is none, if one was meant for this process.
};
ChosenGpu chosen_gpu();
/// The number of GPUs of this kind that a job's ranks are spread over.
int count_for_ranks(DeviceKind kind);

/// The other GPUs of that kind whose numbers are bits of `mask`.
std::vector<GpuBackend*> helpers_of(const DeviceProperties& home, std::uint64_t mask);
/// The GPU whose own memory this is; otherwise the CPU.
Backend& backend_holding(const void* data);

std::vector<Backend*> usable_gpus(DeviceKind kind);
std::vector<std::string> gpu_problems(DeviceKind kind);
HostBlasInfo host_blas_info();

}  // namespace heddle::detail
