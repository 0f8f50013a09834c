#pragma once

#include "faces/preload/protocol.hpp"

namespace heddle::interposer {

/// Runs one of LAPACK's eigenvalue or SVD drivers, on a GPU or in a LAPACK. If it throws, `answer` says whether the
/// call is done.
void interpose_spectral(const preload::BlasCall& call, int& answer);

}  // namespace heddle::interposer
