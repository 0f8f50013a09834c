/// The panel kernels. limits.hpp says what each takes.
#pragma once

#include "gpu/factor/limits.hpp"
#include "gpu/launch.hpp"

namespace heddle::detail::gpu {

void launch_cholesky(const Factor& call, const Target& target);

/// Each takes one item. They are in src/cuda.
void launch_resident_lu(const Factor& call, const Target& target);
void launch_resident_qr(const Factor& call, const Target& target);

/// Smaller blocks have less to do for each column, until reading all their messages takes longer than that saves.
inline Grid resident_grid(Index rows, const Chip& chip) {
  constexpr int fewer_threads = most_resident_threads / 2;
  const bool is_short = rows <= fewer_threads * std::min<Index>(32, chip.multiprocessors);
  const int threads = is_short ? fewer_threads : most_resident_threads;
  return {.blocks = ceil_div(rows, threads), .threads = threads, .is_cooperative = true};
}

/// Calls f(a batch of one) for each item.
template <class F>
void in_turn(const Factor& call, F f) {
  Factor one = call;
  one.batch = 1;
  for (Index item = 0; item < call.batch; ++item) {
    f(one);
    for (Operand* x : {&one.a, &one.pivots, &one.tau, &one.info}) *x = x->after(1);
  }
}

}  // namespace heddle::detail::gpu
