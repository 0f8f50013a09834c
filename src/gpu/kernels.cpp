#include "gpu/kernels.hpp"

#include <cstdint>

namespace heddle::detail::gpu {

MapKernel choose(const Map& call) {
  // The vectors must be dense, and have the same offset from a 16-byte boundary, in whole elements.
  const auto phase = [](const Operand& v) { return reinterpret_cast<std::uintptr_t>(v.data) % vector_bytes; };
  const bool in_vectors = call.batch == 1 && !call.x.by_pointers && !call.y.by_pointers && call.y.row_stride == 1 &&
                          phase(call.y) % size_of(call.y.type) == 0 &&
                          (call.x.empty() || (call.x.row_stride == 1 && phase(call.x) == phase(call.y)));
  return in_vectors ? MapKernel{HEDDLE_PLATFORM ".vector", launch_vector_map}
                    : MapKernel{HEDDLE_PLATFORM ".general", launch_general_map};
}

}  // namespace heddle::detail::gpu
