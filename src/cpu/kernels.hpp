/// The CPU's kernels. One that returns false has declined the call and written nothing.
/// Products and maps take one item of a batch.
#pragma once

#include "core/call.hpp"
#include "cpu/isa.hpp"

namespace heddle::detail::cpu {

/// What the host BLAS can take. Level 2 comes as a whole batch.
bool by_host_blas(const Matmul& call);
/// A product of a matrix and its own transpose or adjoint, into a whole triangle of C.
bool gram_by_host_blas(const Matmul& call);
bool by_host_blas(const Matvec& call);
bool by_host_blas(const VectorSolve& call);
bool by_host_blas(const RankUpdate& call);

/// Real and integer products, from packed panels with a vector kernel. It declines if it cannot get its workspace.
bool packed_matmul(const Matmul& call, Isa isa);

void general_matmul(const Matmul& call);

void map(const Map& call, Isa isa);

/// These take whole batches.
void run(const PairMap& call);
void run(const Combine& call);
void run(const Reduce& call);
void run(const MakeRotation& call);
void run(const Matvec& call);
void run(const RankUpdate& call);
void run(const VectorSolve& call);
void run(const TriangleBlock& call);
void run(const Factor& call);
void run(const RowSwaps& call);
void run(const Assign& call);
void run(const Scan& call);
void run(const Merged& call);

}  // namespace heddle::detail::cpu
