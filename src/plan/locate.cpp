#include "plan/locate.hpp"

#include "core/fail.hpp"
#include "plan/allocations.hpp"

namespace heddle::detail {
namespace {

Place place_of(Backend& backend, const Region& region, const Allocation& own) {
  const std::size_t room = own.room_at(region.start);
  if (region.bytes > room) {
    fail(Status::invalid_size, region.routine, ": ", region.argument, " spans ", region.bytes, " bytes, but only ",
         room, " lie between its start and the end of its allocation");
  }
  if (own.backend == &backend) return Place::reachable;
  if (!own.on_host) return Place::other_gpu;
  // Host memory is pinned for one kind of device.
  const DeviceKind kind = backend.properties().kind;
  return kind == DeviceKind::cpu || kind == own.backend->properties().kind ? Place::reachable : Place::pageable;
}

}  // namespace

Place locate(Backend& backend, const Region& region) {
  const Allocation* own = allocation_at(region.start);
  return own != nullptr ? place_of(backend, region, *own) : backend.place_of(region.start);
}

bool require_reachable(Backend& backend, const Region& region, bool trusted) {
  const Allocation* own = allocation_at(region.start);
  if (own == nullptr && trusted) return false;
  const Place place = own != nullptr ? place_of(backend, region, *own) : backend.place_of(region.start);
  if (place == Place::reachable) return own != nullptr && own->backend == &backend;
  fail(Status::invalid_pointer, region.routine, ": ", region.argument, " (", region.start, ") is ",
       place == Place::pageable ? "pageable host memory" : "the memory of a GPU", ", which ", backend.properties().name,
       " cannot reach; allocate it on that device, or as shared memory");
}

}  // namespace heddle::detail
