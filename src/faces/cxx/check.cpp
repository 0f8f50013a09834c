#include <heddle/check.hpp>

#include "check/backend.hpp"
#include "core/access.hpp"
#include "core/fail.hpp"
#include "plan/devices.hpp"

namespace heddle {
namespace {

detail::check::CheckBackend& simulator(const char* function, Device device) {
  const DeviceProperties& properties = device.properties();
  if (properties.kind != DeviceKind::check) {
    detail::fail(Status::invalid_value, "check::", function, ": ", properties.name, " is not a check device");
  }
  return detail::check_simulator(properties.index);
}

}  // namespace

void check::inject(Device device, Fault fault, Index skip) { simulator("inject", device).inject(fault, skip); }
void check::set_capacity(Device device, std::size_t bytes) { simulator("set_capacity", device).set_capacity(bytes); }
check::Counts check::counts(Device device) { return simulator("counts", device).counts(); }

}  // namespace heddle
