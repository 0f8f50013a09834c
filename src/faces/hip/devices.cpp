// Which devices HIP sees, and which one is current.

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <sstream>

#include "faces/hip/state.hpp"

using namespace heddle;
using namespace heddle::hip;

namespace {

constexpr int check_devices = 8;

thread_local std::optional<Device> chosen;
std::atomic<int> kernels_warp_size = 0;

std::string_view setting(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
  return value != nullptr ? value : "";
}

Device first_choice() {
  const std::string_view named = setting("HEDDLE_DEVICE");
  return kernels_warp_size != 0 && (named.empty() || named == "auto") ? Device::cpu() : Device();
}

// As in HIP, the list ends at the first entry that is not a new device's number.
std::vector<Device> picked(const std::vector<Device>& all, std::string_view list) {
  std::vector<Device> some;
  std::istringstream entries{std::string(list)};
  std::size_t index = 0;
  while (entries >> index && index < all.size() && std::ranges::count(some, all[index]) == 0) {
    some.push_back(all[index]);
    if (char comma = 0; entries >> comma && comma != ',') break;
  }
  if (!some.empty()) return some;
  throw Failure(hipErrorNoDevice, "HIP_VISIBLE_DEVICES is \"" + std::string(list) +
                                      "\", but the devices are numbered from 0 to " + std::to_string(all.size() - 1));
}

struct Visible {
  std::vector<Device> devices;
  Device initial;
};

Visible find_visible() {
  const Device first = first_choice();
  const std::string_view list = setting("HIP_VISIBLE_DEVICES");
  std::vector<Device> all{first};
  if (is_cuda(first)) {
    all = devices();
    std::erase(all, Device::cpu());
  } else if (first.properties().kind == DeviceKind::check && !list.empty()) {
    all.clear();
    for (int index = 0; index < check_devices; ++index) all.push_back(Device::check(index));
  }
  if (list.empty()) return {all, first};
  all = picked(all, list);
  return {all, all.front()};
}

// No lock is held, which a fork could leave shut. Exit handlers use the result, so it is never destroyed.
const Visible& visible() {
  static std::atomic<const Visible*> known = nullptr;
  if (const Visible* none = nullptr; known == nullptr) {
    auto found = std::make_unique<Visible>(find_visible());
    if (known.compare_exchange_strong(none, found.get())) return *found.release();
  }
  return *known;
}

hipError_t refuse_peer(int peer, hipError_t code, const char* cause) {
  const hipError_t error = attempt([&] { device_numbered(peer); });
  return error != hipSuccess ? error : report(code, cause);
}

}  // namespace

Device hip::current_device() { return chosen ? *chosen : visible().initial; }

Device hip::device_numbered(int index) {
  const std::vector<Device>& all = visible().devices;
  if (index >= 0 && index < std::ssize(all)) return all[index];
  throw Failure(hipErrorInvalidDevice,
                "there is no device " + std::to_string(index) + "; there are " + std::to_string(all.size()));
}

int hip::number_of(Device device) {
  const std::vector<Device>& all = visible().devices;
  const auto found = std::ranges::find(all, device);
  return found != all.end() ? static_cast<int>(found - all.begin()) : hipCpuDeviceId;
}

int hip::cpu_warp_size() { return kernels_warp_size != 0 ? kernels_warp_size.load() : 64; }

void heddle_hip_program_has_cpu_kernels(int warp_size) { kernels_warp_size = warp_size; }

int heddle_hip_cuda_number() {
  int number = 0;
  attempt([&] { number = is_cuda(current_device()) ? current_device().properties().index : 0; });
  return number;
}

hipError_t heddle_hip_gpu_for_kernels(int* gpu) {
  return attempt([&] {
    const DeviceProperties& device = current_device().properties();
    *gpu = device.index;
    if (device.kind == DeviceKind::cuda) return;
    warn_of_kernel("a kernel that nvcc built cannot run on " + device.name + ". Build it with heddle-hipcc --cpu.");
  });
}

void hip::warn_of_kernel(const std::string& cause) {
  // Many programs never ask whether a launch failed.
  static std::atomic_flag has_warned;
  if (!has_warned.test_and_set()) std::fprintf(stderr, "heddle: %s\n", cause.c_str());
  throw Failure(hipErrorNoBinaryForGpu, cause);
}

hipError_t hipInit(unsigned /*flags*/) { return attempt(current_device); }

hipError_t hipRuntimeGetVersion(int* version) {
  return attempt([&] { given(version) = HIP_VERSION; });
}
hipError_t hipDriverGetVersion(int* version) { return hipRuntimeGetVersion(version); }

hipError_t hipGetDeviceCount(int* count) {
  return attempt([&] {
    given(count) = 0;
    *count = static_cast<int>(visible().devices.size());
  });
}
hipError_t hipGetDevice(int* device) {
  return attempt([&] { given(device) = number_of(current_device()); });
}
hipError_t hipSetDevice(int device) {
  return attempt([&] { chosen = device_numbered(device); });
}

// They are hints on how to wait.
hipError_t hipSetDeviceFlags(unsigned flags) {
  return flags < 2 * hipDeviceMapHost ? hipInit(0) : report(hipErrorInvalidValue, "the device's flags are unknown");
}

hipError_t hipDeviceCanAccessPeer(int* can, int device, int peer) {
  return attempt([&] {
    device_numbered(device);
    device_numbered(peer);
    given(can) = 0;
  });
}
hipError_t hipDeviceEnablePeerAccess(int peer, unsigned /*flags*/) {
  return refuse_peer(peer, hipErrorPeerAccessUnsupported, "only copies reach another device's memory");
}
hipError_t hipDeviceDisablePeerAccess(int peer) {
  return refuse_peer(peer, hipErrorPeerAccessNotEnabled, "peer access is never enabled");
}

hipError_t hipDeviceSynchronize() {
  return attempt([] { current_device().wait(); });
}
hipError_t hipDeviceReset() { return hipDeviceSynchronize(); }
