#include "core/access.hpp"
#include "plan/devices.hpp"

namespace heddle {

Device::Device() : backend_(&detail::default_backend()) {}
Device Device::cpu() { return Device(detail::cpu_backend()); }
Device Device::cuda(int index) { return Device(detail::cuda_backend(index)); }
Device Device::check(int index) { return Device(detail::check_backend(index)); }
Device Device::named(std::string_view name) { return Device(detail::backend_named(name)); }

const DeviceProperties& Device::properties() const { return backend_->properties(); }
std::size_t Device::free_bytes() const { return backend_->free_bytes(); }
void Device::wait() const { backend_->wait(); }

std::vector<Device> devices() {
  std::vector<Device> all;
  for (detail::Backend* backend : detail::usable_backends()) all.push_back(detail::Access::device(*backend));
  return all;
}

std::vector<std::string> gpu_problems() { return detail::gpu_problems(); }
HostBlasInfo host_blas() { return detail::host_blas_info(); }
std::string_view version() { return HEDDLE_VERSION; }

}  // namespace heddle
