#pragma once

#include <span>

#include "plan/compose.hpp"
#include "plan/host/places.hpp"

namespace heddle::detail {

/// Seconds from the start of a call; 0 for a side that had no part in it.
struct Finishes {
  double cpu = 0;
  double gpu = 0;
};

/// Runs a level-3 call on GPUs that do not merge, each of which takes columns of C until none is left, and on the CPU
/// for its share. It returns when the results are in place.
///
/// A GPU with no memory to spare takes nothing. If none has any, this throws Status::out_of_memory with nothing
/// written. After any other failure no work is repeated, so each element of a C in host memory is as it was or right.
Finishes run_on_crew(const char* routine, const Level3& call, const Places& places, std::span<Backend* const> gpus,
                     double cpu_share, const Marker& start);

/// The same on one GPU, for operands that are not pageable. It only puts the work in `home`'s order.
void queue_tiled(const char* routine, const Level3& call, const Places& places, Queue& home);

}  // namespace heddle::detail
