/// The CPU's kernels. One that returns false has declined the call and written nothing.
#pragma once

#include "core/call.hpp"
#include "cpu/isa.hpp"

namespace heddle::detail::cpu {

/// Real and complex products that the host BLAS can take.
bool host_blas_matmul(const Matmul& call);

/// Real and integer products, from packed panels with a vector kernel. It declines if it cannot get its workspace.
bool packed_matmul(const Matmul& call, Isa isa);

void general_matmul(const Matmul& call);

void map(const Map& call, Isa isa);

}  // namespace heddle::detail::cpu
