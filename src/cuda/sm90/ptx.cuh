/// Hopper's barriers, clusters and tensor copies.
#pragma once

#include <cuda.h>

#include <cstdint>

#include "gpu/launch.cuh"

namespace heddle::detail::gpu::sm90 {

/// One lane arrives for its warp, after __syncwarp has ordered the others' reads before it. racecheck does not follow
/// that order, so a build for it has every lane arrive.
#ifdef HEDDLE_RACECHECK
inline constexpr int arrivals_per_warp = warp_threads;
#else
inline constexpr int arrivals_per_warp = 1;
#endif

/// An mbarrier. Its phase ends when the set number of arrivals, and any expected bytes, have come.
struct Barrier {
  static constexpr int bytes = 8;
  SharedAddress address;

  __device__ void init(int arrivals) const {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address), "r"(arrivals) : "memory");
  }

  __device__ void arrive_expecting(int byte_count) const {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address), "r"(byte_count) : "memory");
  }

  __device__ void arrive() const { asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address) : "memory"); }

  /// Arrives when this thread's asynchronous copies have landed.
  __device__ void arrive_after_copies() const {
    asm volatile("cp.async.mbarrier.arrive.noinc.shared::cta.b64 [%0];" ::"r"(address) : "memory");
  }

  /// Arrives at the same barrier in another block of the cluster.
  __device__ void arrive_in(int block) const {
    asm volatile(
        "{ .reg .b32 peer;\n"
        "mapa.shared::cluster.u32 peer, %0, %1;\n"
        "mbarrier.arrive.shared::cluster.b64 _, [peer]; }" ::"r"(address),
        "r"(block)
        : "memory");
  }

  /// For a whole warp: arrives at this barrier in each block of a cluster of one or two.
  __device__ void arrive_as_warp(int blocks = 1) const {
    if constexpr (arrivals_per_warp == 1) {
      __syncwarp();
      if (lane_index() < blocks) blocks == 1 ? arrive() : arrive_in(lane_index());
    } else {
      arrive();
      if (blocks > 1) arrive_in(static_cast<int>(blockIdx.x % 2) ^ 1);
    }
  }

  __device__ void wait(int parity) const {
    asm volatile(
        "{ .reg .pred ended;\n"
        "again: mbarrier.try_wait.parity.shared::cta.b64 ended, [%0], %1;\n"
        "@!ended bra again; }" ::"r"(address),
        "r"(parity)
        : "memory");
  }
};

/// One thread's stage index and phase in a ring of stages.
template <int Stages>
struct PipelineState {
  int index = 0;
  int parity = 0;

  __device__ void advance() {
    if (++index < Stages) return;
    index = 0;
    parity ^= 1;
  }
};

__device__ inline void fence_barrier_init() { asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory"); }

/// The barrier of all the cluster's threads that have not exited.
__device__ inline void arrive_in_cluster() { asm volatile("barrier.cluster.arrive;" ::: "memory"); }
__device__ inline void await_cluster() { asm volatile("barrier.cluster.wait;" ::: "memory"); }
__device__ inline void sync_cluster() { arrive_in_cluster(), await_cluster(); }
/// The same, but it orders only what fence_barrier_init has fenced.
__device__ inline void sync_cluster_relaxed() {
  asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
  await_cluster();
}

/// Reads a vector from another block's shared memory, at the same address.
__device__ inline uint4 load_from_block(SharedAddress from, int block) {
  uint4 x;
  asm volatile(
      "{ .reg .b32 peer; mapa.shared::cluster.u32 peer, %4, %5; ld.shared::cluster.v4.b32 {%0, %1, %2, %3}, [peer]; }"
      : "=r"(x.x), "=r"(x.y), "=r"(x.z), "=r"(x.w)
      : "r"(from), "r"(block)
      : "memory");
  return x;
}

template <int Count>
__device__ void lower_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Count));
}

template <int Count>
__device__ void raise_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Count));
}

/// True in one lane of the warp, always the same. Unlike a test of the lane's index, it lets the compiler use uniform
/// registers in the branch, which TMA needs.
__device__ inline bool is_elected() {
  std::uint32_t yes;
  asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.b32 %0, 1, 0, p; }" : "=r"(yes));
  return yes != 0;
}

/// Coordinates in a tensor map.
struct TensorCoord {
  int x;
  int y;
  int layer;
};

__device__ inline void tma_load(SharedAddress to, const CUtensorMap& map, TensorCoord from, Barrier landed) {
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3, %4}], [%5];"
      :
      : "r"(to), "l"(&map), "r"(from.x), "r"(from.y), "r"(from.layer), "r"(landed.address)
      : "memory");
}

/// Copies the box to the same address in both blocks of a cluster.
__device__ inline void tma_load_multicast(SharedAddress to, const CUtensorMap& map, TensorCoord from, Barrier landed) {
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
      " [%0], [%1, {%2, %3, %4}], [%5], 3;"
      :
      : "r"(to), "l"(&map), "r"(from.x), "r"(from.y), "r"(from.layer), "r"(landed.address)
      : "memory");
}

/// The evict-first hint keeps the output from displacing the operands in L2.
__device__ inline void tma_store(const CUtensorMap& map, TensorCoord to, SharedAddress from) {
  asm volatile(
      "{ .reg .b64 policy; createpolicy.fractional.L2::evict_first.b64 policy;\n"
      "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group.L2::cache_hint [%0, {%1, %2, %3}], [%4], policy;\n"
      "cp.async.bulk.commit_group; }"
      :
      : "l"(&map), "r"(to.x), "r"(to.y), "r"(to.layer), "r"(from)
      : "memory");
}

/// Waits until all but this thread's latest `Pending` box stores have left shared memory.
template <int Pending>
__device__ void tma_store_wait() {
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(Pending) : "memory");
}

/// Orders this thread's ordinary accesses to shared memory before those of TMA and wgmma.
__device__ inline void fence_proxy_async() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

/// Stores four 8 by 8 matrices of 16-bit values from a warp's fragments. Each lane gives the address of one row.
__device__ inline void stmatrix(SharedAddress row, const std::uint32_t* pairs) {
  asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(row), "r"(pairs[0]),
               "r"(pairs[1]), "r"(pairs[2]), "r"(pairs[3])
               : "memory");
}

// NOLINTNEXTLINE(readability-non-const-parameter): the asm writes it.
__device__ inline void load_pair(std::uint32_t* words, SharedAddress from) {
  asm volatile("ld.shared.v2.b32 {%0, %1}, [%2];" : "=r"(words[0]), "=r"(words[1]) : "r"(from) : "memory");
}

__device__ inline void store_pair(SharedAddress to, const std::uint32_t* words) {
  asm volatile("st.shared.v2.b32 [%0], {%1, %2};" ::"r"(to), "r"(words[0]), "r"(words[1]) : "memory");
}

/// x == y, hidden from the optimiser, which would turn a chain of such tests into an index into local memory.
__device__ __forceinline__ bool selects(int x, int y) {
  asm volatile("" : "+r"(x));
  return x == y;
}

__device__ inline void prefetch_map(const CUtensorMap& map) { asm volatile("prefetch.tensormap [%0];" ::"l"(&map)); }

}  // namespace heddle::detail::gpu::sm90
