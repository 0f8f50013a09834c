#pragma once

#include "cuda/launch.cuh"

namespace heddle::detail::cuda {

// Each file that signals has its own. A count is back at 0 when its kernel ends.
static __device__ unsigned finished_blocks[Completion::slots];

/// Every thread calls it last. The fences put all the blocks' results before the flag.
__device__ __forceinline__ void signal_end(const Completion& completion) {
  if (completion.flag == nullptr) return;
  __syncthreads();
  if (thread_index() != 0) return;
  asm volatile("fence.acq_rel.gpu;" ::: "memory");
  const unsigned last = gridDim.x * gridDim.y - 1;
  if (last > 0 && atomicInc(&finished_blocks[completion.slot], last) != last) return;
  // Whatever reads the GPU's own memory does so through its L2 cache, where the results now are. This fence costs a
  // microsecond.
  if (completion.writes_host) asm volatile("fence.acq_rel.sys;" ::: "memory");
  *static_cast<volatile std::uint64_t*>(completion.flag) = completion.value;
}

}  // namespace heddle::detail::cuda
