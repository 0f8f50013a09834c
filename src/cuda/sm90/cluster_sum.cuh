/// The split-k reduction among the blocks of a cluster, which needs no workspace and no second kernel.
#pragma once

#include <array>
#include <bit>

#include "cuda/gemm/tile_scheduler.hpp"
#include "cuda/sm90/ptx.cuh"
#include "kernels/number.hpp"

namespace heddle::detail::gpu::sm90 {

/// Replaces a vector of partial sums in shared memory by its total over the cluster's `split_k` blocks, added in order.
template <class W>
__device__ __forceinline__ void sum_across_cluster(SharedAddress vector, int split_k) {
  using Run = std::array<W, sizeof(uint4) / sizeof(W)>;
  Run runs[max_cluster_split_k];
#pragma unroll
  for (int block = 0; block < max_cluster_split_k; ++block) {
    runs[block] = block < split_k ? std::bit_cast<Run>(load_from_block(vector, block)) : Run{};
  }
  Run total{};
#pragma unroll
  for (const Run& run : runs) {
#pragma unroll
    for (unsigned e = 0; e < total.size(); ++e) total[e] = total[e] + run[e];
  }
  in_shared<uint4>(vector) = std::bit_cast<uint4>(total);
}

}  // namespace heddle::detail::gpu::sm90
