#include "plan/submit.hpp"

#include <algorithm>
#include <cstdlib>

#include "plan/locate.hpp"

namespace heddle::detail {
namespace {

Region region_of(Routine routine, const char* name, const Operand& x) {
  if (x.empty()) return {};
  const Index down = (x.rows - 1) * x.row_stride;
  const Index elements = std::abs(down) + (x.cols - 1) * x.col_stride + 1;
  const Index size = size_of(x.type);
  return {name_of(routine), name, static_cast<const std::byte*>(x.data) + std::min<Index>(down, 0) * size,
          static_cast<std::size_t>(elements * size)};
}

Region region_of(Routine routine, const char* name, const Coefficient& c) {
  if (c.address == nullptr) return {};
  return {name_of(routine), name, c.address, static_cast<std::size_t>(size_of(c.type))};
}

template <class Call>
std::string_view submit_in_place(Queue& queue, const Call& call) {
  call.arguments([&](const char* name, const auto& argument) {
    const Region region = region_of(call.routine, name, argument);
    if (region.bytes != 0) require_reachable(queue.backend(), region);
  });
  return queue.run(call);
}

}  // namespace

std::string_view submit(Queue& queue, const Matmul& call) { return submit_in_place(queue, call); }
std::string_view submit(Queue& queue, const Map& call) { return submit_in_place(queue, call); }

void submit(Queue& queue, const Transfer& call) {
  Backend& backend = queue.backend();
  const auto is_pageable = [&](const char* name, const void* start, std::size_t pitch) {
    const Region region{"transfer", name, start, (call.height - 1) * pitch + call.width};
    // A GPU's copy engines reach memory that its kernels do not.
    if (backend.properties().kind == DeviceKind::cpu) require_reachable(backend, region);
    return locate(backend, region) == Place::pageable;
  };
  const bool to_pageable = is_pageable("the destination", call.to, call.to_pitch);
  const bool from_pageable = is_pageable("the source", call.from, call.from_pitch);
  queue.run(call);
  if (to_pageable || from_pageable) queue.wait();
}

}  // namespace heddle::detail
