#include "plan/amd_plug_in.hpp"

#include <dlfcn.h>

#include <atomic>
#include <filesystem>

#include "core/fork_guard.hpp"
#include "core/libraries.hpp"
#include "core/plug_in.hpp"
#include "core/process.hpp"

namespace heddle::detail {
namespace {

constinit std::atomic<const PlugIn*> with_gpus{nullptr};
constinit int opened_at_depth = 0;

std::filesystem::path plug_in_file() {
  if (std::string named = environment("HEDDLE_HIP_PLUG_IN"); !named.empty()) return named;
  Dl_info own{};
  dladdr(reinterpret_cast<void*>(&plug_in_file), &own);
  std::error_code error;
  return std::filesystem::weakly_canonical(own.dli_fname, error).replace_filename("heddle/libheddle-hip.so");
}

}  // namespace

Discovery discover_amd() {
  const std::filesystem::path file = plug_in_file();
  if (std::error_code error; !std::filesystem::exists(file, error))
    return {{}, text(file.string(), " does not exist; a build with -DHEDDLE_HIP=ON makes it")};
  const PlugIn* plug_in = nullptr;
  {
    const ForkGuard hold;
    // Its names are bound by version, so they reach AMD's runtime even where libheddle-rocblas is loaded.
    if (void* opened = dlopen(file.c_str(), RTLD_NOW)) plug_in = static_cast<PlugIn*>(dlsym(opened, plug_in_symbol));
    // NOLINTNEXTLINE(concurrency-mt-unsafe): each thread has its own.
    if (plug_in == nullptr) return {{}, text("the plug-in cannot be loaded: ", dlerror())};
  }
  if (plug_in->version != std::string_view(HEDDLE_VERSION))
    return {{}, text(file.string(), " is of heddle ", plug_in->version, ", not ", HEDDLE_VERSION)};
  Discovery found = plug_in->discover(has_other_hip_client);
  opened_at_depth = fork_depth();
  if (!found.gpus.empty()) with_gpus = plug_in;
  return found;
}

int amd_gpu_holding(const void* data) {
  const PlugIn* plug_in = with_gpus;
  return plug_in != nullptr && opened_at_depth == fork_depth() ? plug_in->gpu_holding(data) : -1;
}

}  // namespace heddle::detail
