#include "info.hpp"

#include <fmt/format.h>

#include <heddle/heddle.hpp>

namespace heddle::command {

namespace {

void print_devices(const std::vector<Device>& all) {
  for (const Device device : all) {
    const DeviceProperties& p = device.properties();
    fmt::print("  {:<8}{} ({}), {} {}, {:.1f} GiB\n", p.name, p.model, p.architecture, p.processors,
               p.kind == DeviceKind::cpu ? "threads" : "multiprocessors",
               static_cast<double>(p.memory_bytes) * 0x1p-30);
  }
}

}  // namespace

void print_info() {
  fmt::print("heddle {}\n\ndevices\n", version());
  print_devices(devices());
  for (const std::string& problem : gpu_problems()) fmt::print("  no GPU: {}\n", problem);

  fmt::print("\nAMD GPUs, which are used only by name\n");
  const AmdGpus amd = amd_gpus();
  print_devices(amd.usable);
  for (const std::string& problem : amd.problems) fmt::print("  none: {}\n", problem);

  const HostBlasInfo blas = host_blas();
  fmt::print("\nhost BLAS\n  {}\n  {}\n", blas.path.empty() ? "none: heddle's own kernels serve" : blas.path,
             blas.description);

  std::fflush(stdout);  // A bad setting is reported after all that could be found.
  const Handle handle;
  fmt::print("\ndefaults\n  device  {}\n  math    {}\n", handle.stream().device().properties().name,
             name_of(handle.math()));
}

}  // namespace heddle::command
