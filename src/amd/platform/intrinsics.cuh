/// What the shared kernels need of the hardware, in plain HIP, for wavefronts of 32 or 64 lanes. src/cuda describes
/// each function.
#pragma once

#include <hip/hip_runtime.h>

#include <cstdint>

#include "gpu/kernels.hpp"

// clang reads an argument in place unless the kernel changes it.
#ifndef __grid_constant__
#define __grid_constant__  // NOLINT(bugprone-reserved-identifier)
#endif

// The second bound is tuned as CUDA reads it, in blocks. HIP would read it in wavefronts.
#ifdef __AMDGCN__
#undef __launch_bounds__
// NOLINTNEXTLINE(bugprone-reserved-identifier)
#define __launch_bounds__(threads, ...) __attribute__((amdgpu_flat_work_group_size(1, threads)))
#endif

namespace heddle::detail::gpu {

/// Where the thread's 32 lanes start in its wavefront.
__device__ inline unsigned first_lane() { return threadIdx.x % warpSize / warp_threads * warp_threads; }

__device__ inline void sync_warp() {
#ifdef __AMDGCN__
  // A wavefront's lanes are always in step, so only the order of their loads and stores must be kept.
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
#elif defined(__HIP_PLATFORM_NVIDIA__)
  __syncwarp();
#elif !defined(__clang__) || defined(HEDDLE_CPU_KERNELS)
  __syncwarp(std::uint64_t{UINT32_MAX} << first_lane());
#endif
}

/// HIP's shuffles and votes take the lanes that are active, and NVIDIA's may have drifted apart.
__device__ inline void converge() {
#ifdef __HIP_PLATFORM_NVIDIA__
  __syncwarp();
#endif
}

__device__ inline int word_of_lane(int word, int lane) {
  return converge(), __shfl(word, lane % warp_threads, warp_threads);
}
__device__ inline bool in_any_lane(bool yes) {
  return converge(), static_cast<std::uint32_t>(__ballot(int{yes}) >> first_lane()) != 0;
}
__device__ inline bool in_all_lanes(bool yes) { return !in_any_lane(!yes); }

template <class Integer>
__device__ Integer least_in_warp(Integer own) {
  const auto lane = static_cast<int>(threadIdx.x % warp_threads);
  for (int apart = 1; apart < warp_threads; apart *= 2)
    own = std::min(own, static_cast<Integer>(word_of_lane(static_cast<int>(own), lane ^ apart)));
  return own;
}

template <int Threads>
__device__ void meet_from_branches();

__device__ inline std::byte* dynamic_shared() {
  extern __shared__ uint4 shared_vectors[];
  return reinterpret_cast<std::byte*>(shared_vectors);
}

using SharedAddress = std::byte*;
__device__ inline SharedAddress shared_address(const void* pointer) {
  return static_cast<SharedAddress>(const_cast<void*>(pointer));
}

/// The copy is complete on return.
template <int Bytes>
__device__ void cp_async(SharedAddress to, const void* from, bool wanted) {
  using Word = std::conditional_t<Bytes == 4, std::uint32_t, std::uint64_t>;
  static_assert(sizeof(Word) == Bytes);
  *reinterpret_cast<Word*>(to) = wanted ? *static_cast<const Word*>(from) : 0;
}
__device__ inline void cp_async_wait_all() {}

// Atomics are the accesses that HIP keeps coherent among blocks.
using AtomicWord = unsigned long long;  // NOLINT(google-runtime-int): it is HIP's type.
__device__ inline void load_relaxed(std::uint64_t (&to)[1], std::uint64_t (&from)[1]) {
  to[0] = atomicOr(reinterpret_cast<AtomicWord*>(from), AtomicWord{0});
}
__device__ inline void store_relaxed(std::uint64_t (&to)[1], const std::uint64_t (&from)[1]) {
  atomicExch(reinterpret_cast<AtomicWord*>(to), AtomicWord{from[0]});
}
__device__ inline unsigned load_acquire(const unsigned* from) {
  const unsigned value = atomicOr(const_cast<unsigned*>(from), 0U);
  __threadfence();
  return value;
}
__device__ inline void store_release(unsigned* to, unsigned value) {
  __threadfence();
  atomicExch(to, value);
}

__device__ inline void back_off() {
#ifdef __AMDGCN__
  __builtin_amdgcn_s_sleep(8);
#elif defined(HEDDLE_CPU_KERNELS)
  std::this_thread::yield();
#endif
}
__device__ inline void await_other_blocks() { back_off(); }

template <class Real>
__device__ Real reciprocal_root(Real x) {
  return static_cast<Real>(1 / std::sqrt(static_cast<double>(x)));
}

/// No kernel is launched early.
constexpr bool honours_early_launch = true;
__device__ inline void wait_for_prior_grid() {}
__device__ inline void prefetch_line(const void* /*address*/) {}

}  // namespace heddle::detail::gpu
