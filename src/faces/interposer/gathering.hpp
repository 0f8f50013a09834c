/// ScaLAPACK's p?gemm updates a rank's part of C by one thin product after another, and C would cross the bus for each.
/// So their panels are copied side by side, and multiplied as a few deep ones. No other rank can tell.
#pragma once

#include "faces/interposer/blas_request.hpp"

namespace heddle::interposer {

/// For a call inside a sweep. It is false if the call is left to run as it is. `outcome` is set if a deep product ran.
bool gather(const preload::BlasCall& call, preload::Outcome& outcome);

/// Whether the drop-in would send this call to a GPU. It may open one.
bool would_move(const preload::BlasCall& call, const BlasRequest& request);

}  // namespace heddle::interposer
