// Settles the modular method's guard by norms alone, where that can be done.

#include "cuda/emulation/modular_steps.hpp"
#include "cuda/ptx.cuh"
#include "gpu/launch.cuh"

namespace heddle::detail::gpu {
namespace {

// A block takes one square, and each thread one of its rows and one of its columns.
__global__ __launch_bounds__(SquareFlags::edge) void screen_square(GuardArguments guard, Index m, Index n,
                                                                   Coefficient alpha) {
  wait_for_prior_grid();
  release_next_grid();
  const int i0 = static_cast<int>(blockIdx.x) % guard.in_doubt.down * SquareFlags::edge;
  const int j0 = static_cast<int>(blockIdx.x) / guard.in_doubt.down * SquareFlags::edge;
  const int i = i0 + thread_index();
  const int j = j0 + thread_index();
  const bool is_flat = !resolved(alpha).is(0) && (i >= m || guard.rows[i].limits.is_flat()) &&
                       (j >= n || guard.cols[j].limits.is_flat());
  const bool is_in_doubt = __syncthreads_or(is_flat ? 0 : 1) != 0;
  for (int row = 0; row < SquareFlags::edge; row += Refusals::word_rows) guard.refusals.word(i0 + row, j) = 0;
  if (thread_index() != 0) return;
  guard.in_doubt.at(i0, j0) = is_in_doubt ? 1 : 0;
  guard.refusals.accepted.at(i0, j0) = is_in_doubt ? 0 : 1;
  if (is_in_doubt && *guard.in_doubt.has_exceptions == 0) *guard.in_doubt.has_exceptions = 1;
  if (blockIdx.x == 0) *guard.refusals.any = 0;
}

}  // namespace

void screen_squares(const Matmul& call, const GuardArguments& guard, const Target& target) {
  launch_dependent(screen_square, {guard.in_doubt.down * ceil_div(call.n(), SquareFlags::edge), SquareFlags::edge},
                   target, guard, call.m(), call.n(), call.alpha);
}

}  // namespace heddle::detail::gpu
