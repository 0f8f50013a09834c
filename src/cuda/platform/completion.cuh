#pragma once

#include "gpu/launch.cuh"

namespace heddle::detail::gpu {

// Each translation unit has its own counters. A counter is back at 0 when its kernel ends.
static __device__ unsigned finished_blocks[Completion::slots];

/// Every thread calls it last. The fences put all the blocks' results before the flag.
__device__ __forceinline__ void signal_end(const Completion& completion) {
  if (completion.flag == nullptr) return;
  __syncthreads();
  if (thread_index() != 0) return;
  asm volatile("fence.acq_rel.gpu;" ::: "memory");
  const unsigned last = gridDim.x * gridDim.y - 1;
  if (last > 0 && atomicInc(&finished_blocks[completion.slot], last) != last) return;
  // Readers of device memory go through L2, which has the results already. Only host memory needs this fence, which
  // costs a microsecond.
  if (completion.writes_host) asm volatile("fence.acq_rel.sys;" ::: "memory");
  *static_cast<volatile std::uint64_t*>(completion.flag) = completion.value;
}

}  // namespace heddle::detail::gpu
