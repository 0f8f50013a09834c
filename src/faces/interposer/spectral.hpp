#pragma once

#include "faces/preload/protocol.hpp"

namespace heddle::interposer {

/// Runs one of LAPACK's eigenvalue or SVD drivers, on a GPU or in a LAPACK. If it throws, the call is not done.
preload::Outcome run_spectral(const preload::BlasCall& call);

}  // namespace heddle::interposer
