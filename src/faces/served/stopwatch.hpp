#pragma once

#include <heddle/stream.hpp>

#include "faces/served/tally.hpp"

namespace heddle::served {

/// Adds the time between two events, and the work done in it, to a row of the report once they have passed. The caller
/// does not wait for that.
void tally_when_done(Tally::Row& row, Event start, Event stop, double work);

}  // namespace heddle::served
