// What libheddle.so calls: the search for AMD's GPUs.

#include "core/plug_in.hpp"

#include <unistd.h>

#include <heddle/export.hpp>

#include "amd/backend.hpp"
#include "core/names.hpp"

namespace heddle::detail::gpu {
namespace {

std::string why_none(hipError_t error) {
  if (access("/dev/kfd", F_OK) != 0) return "AMD's driver is not loaded (there is no /dev/kfd)";
  if (access("/dev/kfd", R_OK | W_OK) != 0) return "this user may not open /dev/kfd; join the group that owns it";
  for (const char* name : {"ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"}) {
    const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): empty is not unset.
    if (value != nullptr) return text(name, " is '", value, "', and HIP finds no GPU");
  }
  return text("HIP reports: ", hipGetErrorString(error));
}

Gpu inspect(int index, bool (*has_other_clients)()) {
  const auto unusable = [&](const auto&... cause) { return Gpu{nullptr, text("hip:", index, ' ', cause...)}; };
  hipDeviceProp_t card{};
  int has_pools = 0;
  hipError_t error = hipGetDeviceProperties(&card, index);
  if (error == hipSuccess) error = hipDeviceGetAttribute(&has_pools, hipDeviceAttributeMemoryPoolsSupported, index);
  if (!tolerate(error)) return unusable("cannot be queried: ", hipGetErrorString(error));
  // Features follow the name, as in "gfx90a:sramecc+:xnack-".
  const std::string_view target = card.gcnArchName;
  const std::string architecture(target.substr(0, target.find(':')));
  const std::vector<std::string_view> built = items_of(HEDDLE_HIP_ARCHITECTURES);
  if (!built.empty() && std::ranges::count(built, architecture) == 0) {
    return unusable('(', card.name, ") is ", architecture, ", but the plug-in has kernels for ",
                    HEDDLE_HIP_ARCHITECTURES, "; build it with -DHEDDLE_HIP_ARCHITECTURES=", architecture);
  }
  if (has_pools == 0) return unusable("has no stream-ordered memory pools");
  try {
    return {new HipBackend(index, card, architecture, has_other_clients), {}};
  } catch (const Error& refusal) {
    return unusable("cannot be used with ", refusal.what());
  }
}

Discovery discover(bool (*has_other_clients)()) {
  int count = 0;
  if (const hipError_t error = hipGetDeviceCount(&count); !tolerate(error) || count == 0)
    return {{}, why_none(error == hipSuccess ? hipErrorNoDevice : error)};
  // The kinds of memory were numbered afresh in HIP 6.
  constexpr int per_major = 10000000;
  if (int version = 0; !tolerate(hipRuntimeGetVersion(&version)) || version / per_major != HIP_VERSION_MAJOR) {
    return {{},
            text("the plug-in was built with the headers of HIP ", HIP_VERSION_MAJOR, ", but the runtime is HIP ",
                 version / per_major)};
  }
  // HIP is open by now, so this runs before its destructors.
  std::atexit([] { has_shut_down = true; });
  Discovery found;
  for (int index = 0; index < count; ++index) found.gpus.push_back(inspect(index, has_other_clients));
  return found;
}

}  // namespace

extern "C" HEDDLE_API const PlugIn heddle_plug_in{
    HEDDLE_VERSION, discover, [](const void* data) { return has_shut_down ? -1 : origin_of(data).gpu; }};

}  // namespace heddle::detail::gpu
