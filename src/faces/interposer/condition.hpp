#pragma once

#include "faces/preload/protocol.hpp"

namespace heddle::interposer {

/// Runs gecon or pocon, on heddle's threads or in a LAPACK. If it throws, the call is not done.
preload::Outcome run_condition(const preload::BlasCall& call);

}  // namespace heddle::interposer
