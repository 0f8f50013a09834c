/// Persistent pinned memory is registered, since a reset of the GPU would unmap CUDA's own.
#pragma once

namespace heddle::detail::gpu {

/// Registers all that memory again, after a reset. It is called inside a Context::Scope.
void pin_again();

}  // namespace heddle::detail::gpu
