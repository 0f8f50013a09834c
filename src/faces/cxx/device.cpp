#include "core/access.hpp"
#include "core/fail.hpp"
#include "plan/devices.hpp"
#include "plan/host/reservation.hpp"

namespace heddle {

using detail::translate_bad_alloc;

Device::Device() : backend_(&translate_bad_alloc(detail::default_backend)) {}
Device Device::cpu() { return Device(detail::cpu_backend()); }
Device Device::cuda(int index) {
  return Device(*translate_bad_alloc([&] { return &detail::gpu_backend(DeviceKind::cuda, index); }));
}
Device Device::hip(int index) {
  return Device(*translate_bad_alloc([&] { return &detail::gpu_backend(DeviceKind::hip, index); }));
}
Device Device::check(int index) {
  return Device(*translate_bad_alloc([&] { return &detail::check_backend(index); }));
}
Device Device::named(std::string_view name) {
  return Device(*translate_bad_alloc([&] { return &detail::backend_named(name); }));
}
Device Device::holding(const void* data) {
  return Device(*translate_bad_alloc([&] { return &detail::backend_holding(data); }));
}

const DeviceProperties& Device::properties() const { return backend_->properties(); }
std::size_t Device::free_bytes() const { return backend_->free_bytes(); }
void Device::wait() const {
  translate_bad_alloc([&] { backend_->wait(); });
}

std::size_t Device::memory_limit() const {
  return properties().kind == DeviceKind::cpu ? properties().memory_bytes : detail::memory_limit(*backend_);
}

void Device::set_memory_limit(std::size_t bytes) const {
  if (properties().kind == DeviceKind::cpu) return;
  detail::set_memory_limit(*backend_, static_cast<Index>(std::min<std::size_t>(bytes, PTRDIFF_MAX)));
}

namespace {

std::vector<Device> with_usable(DeviceKind kind, std::vector<Device> all) {
  for (detail::Backend* backend : detail::usable_gpus(kind)) all.push_back(detail::Access::device(*backend));
  return all;
}

}  // namespace

std::vector<Device> devices() { return with_usable(DeviceKind::cuda, {Device::cpu()}); }
AmdGpus amd_gpus() { return {with_usable(DeviceKind::hip, {}), detail::gpu_problems(DeviceKind::hip)}; }

bool follow_owner_of(const void* data) {
  detail::GpuBackend* gpu = detail::gpu_behind(detail::backend_holding(data));
  return gpu != nullptr && gpu->follow_owner_of(data);
}

std::vector<std::string> gpu_problems() { return detail::gpu_problems(DeviceKind::cuda); }
HostBlasInfo host_blas() { return detail::host_blas_info(); }
std::string_view version() { return HEDDLE_VERSION; }

}  // namespace heddle
