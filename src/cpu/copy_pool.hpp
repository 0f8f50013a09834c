#pragma once

#include <functional>
#include <heddle/types.hpp>

namespace heddle::detail::cpu {

/// Calls f(piece, thread) for each piece below `count`, on this thread and on up to `threads` - 1 of heddle's own.
///
/// Unlike an OpenMP team, it waits only for pieces that have begun, never for a thread that is waiting for a core. That
/// matters just after a host BLAS call, whose threads keep spinning on every core.
void pool_for(Index count, int threads, const std::function<void(Index, int)>& f);

}  // namespace heddle::detail::cpu
