#include "plan/locate.hpp"

#include "core/fail.hpp"
#include "plan/allocations.hpp"

namespace heddle::detail {

Place locate(Backend& backend, const Region& region) {
  const Allocation* own = allocation_at(region.start);
  if (own == nullptr) return backend.place_of(region.start);

  const std::size_t room = own->start + own->bytes - static_cast<const std::byte*>(region.start);
  if (region.bytes > room) {
    fail(Status::invalid_size, region.routine, ": ", region.argument, " spans ", region.bytes, " bytes, but only ",
         room, " lie between its start and the end of its allocation");
  }
  if (own->backend == &backend) return Place::reachable;
  if (own->backend->properties().kind == DeviceKind::cpu) return Place::pageable;
  return own->on_host ? Place::reachable : Place::other_gpu;
}

void require_reachable(Backend& backend, const Region& region) {
  const Place place = locate(backend, region);
  if (place == Place::reachable) return;
  fail(Status::invalid_pointer, region.routine, ": ", region.argument, " (", region.start, ") is ",
       place == Place::pageable ? "pageable host memory" : "the memory of a GPU", ", which ", backend.properties().name,
       " cannot reach; allocate it on that device, or as shared memory");
}

}  // namespace heddle::detail
