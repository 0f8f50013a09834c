#include "plan/devices.hpp"

#include <charconv>
#include <filesystem>

#include "core/fail.hpp"
#include "core/process.hpp"
#include "cpu/backend.hpp"
#include "cpu/host_blas.hpp"
#include "cuda/discover.hpp"

namespace heddle::detail {
namespace {

const cuda::Discovery& discovery() {
  static const cuda::Discovery& found = *new cuda::Discovery(cuda::discover());
  return found;
}

// A container lists its host's PCI devices, so only the driver's own node shows that a GPU is meant for this process.
bool has_nvidia_node() {
  std::error_code error;
  return std::filesystem::exists("/dev/nvidiactl", error);
}

Backend& first_to_open() {
  std::vector<std::string> problems = gpu_problems();
  for (const cuda::Gpu& gpu : discovery().gpus) {
    if (gpu.backend == nullptr) continue;
    try {
      // This opens the GPU, which fails if another process has filled it or holds it exclusively.
      static_cast<void>(gpu.backend->free_bytes());
      return *gpu.backend;
    } catch (const Error& error) {
      problems.push_back(text(gpu.backend->properties().name, ": ", error.what()));
    }
  }
  if (!discovery().hidden && (!discovery().gpus.empty() || has_nvidia_node())) {
    warn(text("running on the CPU, since the GPU is unusable: ", problems.back()));
  }
  return cpu_backend();
}

Backend& best_backend() {
  static Backend& best = first_to_open();
  return best;
}

}  // namespace

Backend& cpu_backend() { return cpu::backend(); }

Backend& cuda_backend(int index) {
  const std::vector<cuda::Gpu>& gpus = discovery().gpus;
  if (gpus.empty()) fail(Status::no_device, "there is no cuda device: ", discovery().problem);
  if (index < 0 || index >= std::ssize(gpus)) {
    fail(Status::no_device, "there is no cuda:", index, "; the GPUs are numbered from 0 to ", gpus.size() - 1);
  }
  if (gpus[index].backend == nullptr) fail(Status::no_device, gpus[index].problem);
  return *gpus[index].backend;
}

Backend& backend_named(std::string_view name) {
  if (name == "auto") return best_backend();
  if (name == "cpu") return cpu_backend();
  if (name == "cuda") return cuda_backend(0);
  if (constexpr std::string_view prefix = "cuda:"; name.starts_with(prefix)) {
    int index = 0;
    const char* end = name.data() + name.size();
    const auto parsed = std::from_chars(name.data() + prefix.size(), end, index);
    if (parsed.ec == std::errc{} && parsed.ptr == end) return cuda_backend(index);
  }
  fail(Status::invalid_value, "unknown device '", name, "'; use auto, cpu, cuda or cuda:N");
}

Backend& default_backend() {
  static Backend& chosen = from_environment("HEDDLE_DEVICE", "auto", backend_named);
  return chosen;
}

std::vector<Backend*> usable_backends() {
  std::vector<Backend*> usable{&cpu_backend()};
  for (const cuda::Gpu& gpu : discovery().gpus) {
    if (gpu.backend != nullptr) usable.push_back(gpu.backend);
  }
  return usable;
}

std::vector<std::string> gpu_problems() {
  if (discovery().gpus.empty()) return {discovery().problem};
  std::vector<std::string> problems;
  for (const cuda::Gpu& gpu : discovery().gpus) {
    if (gpu.backend == nullptr) problems.push_back(gpu.problem);
  }
  return problems;
}

HostBlasInfo host_blas_info() { return cpu::host_blas().info(); }

}  // namespace heddle::detail
