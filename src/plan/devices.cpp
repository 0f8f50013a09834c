#include "plan/devices.hpp"

#include <array>
#include <filesystem>

#include "check/backend.hpp"
#include "core/fail.hpp"
#include "core/libraries.hpp"
#include "core/names.hpp"
#include "core/process.hpp"
#include "core/rank.hpp"
#include "cpu/backend.hpp"
#include "cpu/host_blas.hpp"
#include "cuda/discover.hpp"
#include "plan/allocations.hpp"
#include "plan/amd_plug_in.hpp"
#include "plan/merge/merging_backend.hpp"

namespace heddle::detail {
namespace {

// One vendor's GPUs.
struct Gpus : Discovery {
  explicit Gpus(Discovery found) : Discovery(std::move(found)) {
    for (const Gpu& gpu : gpus)
      for_programs.push_back(gpu.backend != nullptr ? new MergingBackend(*gpu.backend) : nullptr);
  }

  [[nodiscard]] Backend* at(int index) const { return index >= 0 ? for_programs.at(index) : nullptr; }

  std::vector<Backend*> for_programs;  // What the public API uses. It is null for a GPU that is unusable.
};

const Gpus& gpus_of(DeviceKind kind) {
  if (kind == DeviceKind::hip) {
    static const Gpus& amd = *new Gpus(discover_amd());
    return amd;
  }
  static const Gpus& nvidia = *new Gpus(cuda::discover());
  return nvidia;
}

constexpr std::size_t check_devices = 8;

struct CheckDevice {
  CheckDevice(int index)
      : simulator(index) {}  // NOLINT(google-explicit-constructor): it cannot be moved into an array.
  check::CheckBackend simulator;
  MergingBackend merging{simulator};
};

CheckDevice& check_device(int index) {
  static auto& all = *new std::array<CheckDevice, check_devices>{0, 1, 2, 3, 4, 5, 6, 7};
  if (index < 0 || index >= std::ssize(all)) {
    fail(Status::no_device, "there is no check:", index, "; they are numbered from 0 to ", all.size() - 1);
  }
  return all[index];
}

// A container lists its host's PCI devices, so only the driver's own node shows that a GPU is meant for this process.
bool has_nvidia_node() {
  std::error_code error;
  return std::filesystem::exists("/dev/nvidiactl", error);
}

int chosen_index(DeviceKind kind) {
  const int current = kind == DeviceKind::cuda ? current_cuda_device() : -1;
  return current >= 0 ? current : std::max(rank_in_job().local, 0) % std::max(count_for_ranks(kind), 1);
}

Backend& open_if_usable() {
  auto [gpu, problem] = chosen_gpu();
  try {
    // This opens the GPU, which fails if another process has filled it or holds it exclusively.
    if (gpu != nullptr) return static_cast<void>(gpu->free_bytes()), *gpu;
  } catch (const Error& error) {
    problem = text(gpu->properties().name, ": ", error.what());
  }
  if (!problem.empty()) warn(text("running on the CPU, since the GPU is unusable: ", problem));
  return cpu_backend();
}

Backend& best_backend() {
  static Backend& best = open_if_usable();
  return best;
}

}  // namespace

Backend& cpu_backend() { return cpu::backend(); }

Backend& gpu_backend(DeviceKind kind, int index) {
  const Gpus& all = gpus_of(kind);
  const char* name = kind == DeviceKind::hip ? "hip" : "cuda";
  if (all.gpus.empty()) fail(Status::no_device, "there is no ", name, " device: ", all.problem);
  if (index < 0 || index >= std::ssize(all.gpus)) {
    fail(Status::no_device, "there is no ", name, ':', index, "; the GPUs are numbered from 0 to ",
         all.gpus.size() - 1);
  }
  if (all.at(index) == nullptr) fail(Status::no_device, all.gpus[index].problem);
  return *all.at(index);
}

int count_for_ranks(DeviceKind kind) {
  constexpr int simulated = 2;
  return kind == DeviceKind::check ? simulated : static_cast<int>(gpus_of(kind).gpus.size());
}

ChosenGpu chosen_gpu() {
  const Gpus& all = gpus_of(DeviceKind::cuda);
  if (all.gpus.empty()) return {nullptr, !all.hidden && has_nvidia_node() ? all.problem : ""};
  const int index = chosen_index(DeviceKind::cuda);
  return {all.at(index), all.gpus.at(index).problem};
}

Backend& check_backend(int index) { return check_device(index).merging; }
check::CheckBackend& check_simulator(int index) { return check_device(index).simulator; }

Backend& backend_named(std::string_view name) {
  const auto [kind, index] = device_named(name);
  if (!kind) return best_backend();
  if (kind == DeviceKind::cpu) return cpu_backend();
  const int chosen = name.find(':') != std::string_view::npos ? index : chosen_index(*kind);
  return kind == DeviceKind::check ? check_backend(chosen) : gpu_backend(*kind, chosen);
}

Backend& default_backend() {
  static Backend& chosen = from_environment("HEDDLE_DEVICE", "auto", backend_named);
  return chosen;
}

GpuBackend* gpu_behind(Backend& backend) {
  const MergingBackend* merging = MergingBackend::of(backend);
  return merging != nullptr ? &merging->gpu() : nullptr;
}

std::vector<GpuBackend*> helpers_of(const DeviceProperties& home, std::uint64_t mask) {
  const bool simulated = home.kind == DeviceKind::check;
  std::vector<GpuBackend*> helpers;
  const auto count =
      static_cast<int>(simulated ? check_devices : std::min<std::size_t>(gpus_of(home.kind).gpus.size(), 64));
  for (int index = 0; index < count; ++index) {
    if (index == home.index || (mask >> index & 1U) == 0) continue;
    GpuBackend* helper = simulated ? &check_simulator(index) : gpus_of(home.kind).gpus[index].backend;
    if (helper != nullptr) helpers.push_back(helper);
  }
  return helpers;
}

Backend& backend_holding(const void* data) {
  if (const Allocation* own = allocation_at(data)) return own->on_host ? cpu_backend() : *own->backend;
  static const bool names_amd = environment("HEDDLE_DEVICE").starts_with("hip");
  if (names_amd) gpus_of(DeviceKind::hip);
  const int amd_index = amd_gpu_holding(data);
  const Gpus& all = gpus_of(amd_index >= 0 ? DeviceKind::hip : DeviceKind::cuda);
  Backend* gpu = all.at(amd_index >= 0 || all.gpus.empty() ? amd_index : cuda::gpu_holding(data));
  return gpu != nullptr ? *gpu : cpu_backend();
}

std::vector<Backend*> usable_gpus(DeviceKind kind) {
  std::vector<Backend*> usable = gpus_of(kind).for_programs;
  std::erase(usable, nullptr);
  return usable;
}

std::vector<std::string> gpu_problems(DeviceKind kind) {
  const Gpus& all = gpus_of(kind);
  if (all.gpus.empty()) return {all.problem};
  std::vector<std::string> problems;
  for (const Gpu& gpu : all.gpus) {
    if (gpu.backend == nullptr) problems.push_back(gpu.problem);
  }
  return problems;
}

HostBlasInfo host_blas_info() { return cpu::host_blas().info(); }

}  // namespace heddle::detail
