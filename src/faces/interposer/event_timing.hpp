#pragma once

#include <heddle/stream.hpp>

#include "faces/preload/counters.hpp"

namespace heddle::interposer {

/// Adds the time between two events, and the work done in it, to a row of the report once they have passed. The caller
/// does not wait for that.
void count_when_done(preload::CallCounters::Row& row, Event start, Event stop, double work);

}  // namespace heddle::interposer
