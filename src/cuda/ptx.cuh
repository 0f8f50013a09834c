/// The PTX instructions that every supported GPU has. Shared memory is named by its 32-bit address.
///
/// tests/simulator models those that the portable family uses, and must change with them.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <type_traits>

#include "core/portable.hpp"
#include "gpu/kernels.hpp"

namespace heddle::detail::gpu {

using SharedAddress = std::uint32_t;

__device__ inline SharedAddress shared_address(const void* pointer) {
  return static_cast<SharedAddress>(__cvta_generic_to_shared(pointer));
}

template <class T>
__device__ T& in_shared(SharedAddress address) {
  return *static_cast<T*>(__cvta_shared_to_generic(address));
}

/// The block's Grid::shared_bytes. They start on a multiple of row_bytes, since cp.async reads each sector twice if its
/// destination is not aligned as its source is.
__device__ inline std::byte* dynamic_shared() {
  extern __shared__ __align__(row_bytes) uint4 shared_vectors[];
  return reinterpret_cast<std::byte*>(shared_vectors);
}

/// See launch_dependent. Only Hopper's code is ever launched early.
__device__ inline void wait_for_prior_grid() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/// Allows the next kernel's blocks to become resident, and wait in wait_for_prior_grid.
__device__ inline void release_next_grid() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// A barrier for the block's first `Threads` threads, which may reach it at different instructions.
template <int Threads>
__device__ void named_barrier_sync() {
  asm volatile("barrier.cta.sync %0, %1;" ::"n"(Threads / warpgroup_threads), "n"(Threads) : "memory");
}

/// The same for a whole block, of any size.
template <int Threads>
__device__ void meet_from_branches() {
  asm volatile("barrier.sync 1, %0;" ::"n"(Threads) : "memory");
}

/// named_barrier_sync, which also returns the OR of `yes`. All the threads must use this form together.
template <int Threads>
__device__ bool named_barrier_or(bool yes = false) {
  int any;
  asm volatile(
      "{ .reg .pred any; setp.ne.b32 any, %1, 0; barrier.cta.red.or.pred any, %2, %3, any; selp.b32 %0, 1, 0, any; }"
      : "=r"(any)
      : "r"(int{yes}), "n"(Threads / warpgroup_threads), "n"(Threads)
      : "memory");
  return any != 0;
}

/// Starts a copy from global to shared memory. If not `wanted`, it reads nothing and writes zeros.
template <int Bytes>
__device__ __forceinline__ void cp_async(SharedAddress to, const void* from, bool wanted) {
  if constexpr (Bytes == vector_bytes) {
    asm volatile(
        "{ .reg .pred skip; setp.eq.b32 skip, %2, 0; cp.async.cg.shared.global.L2::128B [%0], [%1], 16, skip; }"
        :
        : "r"(to), "l"(from), "r"(int{wanted})
        : "memory");
  } else {
    asm volatile(
        "{ .reg .pred skip; setp.eq.b32 skip, %2, 0; cp.async.ca.shared.global.L2::128B [%0], [%1], %3, skip; }"
        :
        : "r"(to), "l"(from), "r"(int{wanted}), "n"(Bytes)
        : "memory");
  }
}

/// Starts to copy a vector, of which only the first `bytes` are read. The rest become zeros.
__device__ inline void cp_async_prefix(SharedAddress to, const void* from, int bytes) {
  asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(to), "l"(from), "r"(bytes) : "memory");
}

__device__ inline void cp_async_commit() { asm volatile("cp.async.commit_group;" ::: "memory"); }

/// Waits for all but the latest `Pending` groups.
template <int Pending>
__device__ void cp_async_wait() {
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
}

__device__ inline void cp_async_wait_all() { asm volatile("cp.async.wait_all;" ::: "memory"); }

/// Loads four 8 by 8 matrices of 16-bit values into a warp's fragments. Each lane gives the address of one row.
template <bool Transposes = false>
// NOLINTNEXTLINE(readability-non-const-parameter): the asm writes it.
__device__ void ldmatrix(std::uint32_t* pairs, SharedAddress row) {
  // NOLINTNEXTLINE(bugprone-branch-clone): the asm differs.
  if constexpr (Transposes) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(pairs[0]), "=r"(pairs[1]), "=r"(pairs[2]), "=r"(pairs[3])
                 : "r"(row)
                 : "memory");
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(pairs[0]), "=r"(pairs[1]), "=r"(pairs[2]), "=r"(pairs[3])
                 : "r"(row)
                 : "memory");
  }
}

/// The nearest TF32, for the bits of an FP32 value.
__device__ inline std::uint32_t to_tf32(std::uint32_t bits) {
  std::uint32_t rounded;
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(rounded) : "f"(__uint_as_float(bits)));
  return rounded;
}

#define HEDDLE_MMA(form, sum)                                                                     \
  asm("mma.sync.aligned." form " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : sum(d[0]), sum(d[1]), sum(d[2]), sum(d[3])                                                \
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))

/// d += a b on the tensor cores, for a warp's fragments of 16 by 8, with 32 bytes of k. f32 stands for TF32.
template <class T, class Sum>
__device__ __forceinline__ void mma(Sum* d, const std::uint32_t* a, const std::uint32_t* b) {
  if constexpr (std::is_same_v<T, f16>) HEDDLE_MMA("m16n8k16.row.col.f32.f16.f16.f32", "+f");
  if constexpr (std::is_same_v<T, bf16>) HEDDLE_MMA("m16n8k16.row.col.f32.bf16.bf16.f32", "+f");
  if constexpr (std::is_same_v<T, f32>) HEDDLE_MMA("m16n8k8.row.col.f32.tf32.tf32.f32", "+f");
  if constexpr (std::is_same_v<T, i8>) HEDDLE_MMA("m16n8k32.row.col.s32.s8.s8.s32", "+r");
  if constexpr (std::is_same_v<T, std::uint8_t>) HEDDLE_MMA("m16n8k32.row.col.s32.u8.u8.s32", "+r");
}

#undef HEDDLE_MMA

/// d += a b on the FP64 tensor cores, for a warp's fragments of 16 by 8 by 8.
__device__ __forceinline__ void add_f64_product(double (&d)[4], const double (&a)[4], const double (&b)[2]) {
#if __CUDA_ARCH__ >= 900
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+d"(d[0]), "+d"(d[1]), "+d"(d[2]), "+d"(d[3])
      : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[0]), "d"(b[1]));
#else
#pragma unroll
  for (int e = 0; e < 4; ++e) {
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+d"(d[e % 2 * 2]), "+d"(d[e % 2 * 2 + 1])
        : "d"(a[e]), "d"(b[e / 2]));
  }
#endif
}

/// Each word is moved whole, to or from where every block sees it.
__device__ inline void load_relaxed(std::uint32_t (&to)[1], const std::uint32_t (&from)[1]) {
  asm volatile("ld.relaxed.gpu.global.b32 %0, [%1];" : "=r"(to[0]) : "l"(from) : "memory");
}
__device__ inline void load_relaxed(std::uint64_t (&to)[1], const std::uint64_t (&from)[1]) {
  asm volatile("ld.relaxed.gpu.global.b64 %0, [%1];" : "=l"(to[0]) : "l"(from) : "memory");
}
__device__ inline void load_relaxed(std::uint64_t (&to)[2], const std::uint64_t (&from)[2]) {
  asm volatile("ld.relaxed.gpu.global.v2.b64 {%0, %1}, [%2];" : "=l"(to[0]), "=l"(to[1]) : "l"(from) : "memory");
}
__device__ inline void store_relaxed(std::uint32_t (&to)[1], const std::uint32_t (&from)[1]) {
  asm volatile("st.relaxed.gpu.global.b32 [%0], %1;" ::"l"(to), "r"(from[0]) : "memory");
}
__device__ inline void store_relaxed(std::uint64_t (&to)[1], const std::uint64_t (&from)[1]) {
  asm volatile("st.relaxed.gpu.global.b64 [%0], %1;" ::"l"(to), "l"(from[0]) : "memory");
}
__device__ inline void store_relaxed(std::uint64_t (&to)[2], const std::uint64_t (&from)[2]) {
  asm volatile("st.relaxed.gpu.global.v2.b64 [%0], {%1, %2};" ::"l"(to), "l"(from[0]), "l"(from[1]) : "memory");
}

/// What a block wrote before a barrier and a release is seen by one that reads after the acquire and a barrier.
__device__ inline unsigned load_acquire(const unsigned* from) {
  unsigned value;
  asm volatile("ld.acquire.gpu.global.b32 %0, [%1];" : "=r"(value) : "l"(from) : "memory");
  return value;
}
// NOLINTNEXTLINE(readability-non-const-parameter): the asm writes it.
__device__ inline void store_release(unsigned* to, unsigned value) {
  asm volatile("st.release.gpu.global.b32 [%0], %1;" ::"l"(to), "r"(value) : "memory");
}

/// Comes between two looks at a word that another block will write. Only the simulator must act on it.
__device__ inline void await_other_blocks() {}

/// 1 / sqrt(x), within an ulp.
__device__ inline float reciprocal_root(float x) { return __frsqrt_rn(x); }
__device__ inline double reciprocal_root(double x) { return rsqrt(x); }

/// Hides two values from the optimiser, and emits no instruction.
__device__ __forceinline__ void make_opaque(unsigned& word, Index& index) {
  asm volatile("" : "+r"(word), "+l"(index));
}

/// For data that is not wanted again while it could still be in the cache.
__device__ inline void store_streaming(uint4* to, uint4 x) {
  asm volatile("st.global.cs.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(to), "r"(x.x), "r"(x.y), "r"(x.z), "r"(x.w)
               : "memory");
}

/// Also brings the 256 bytes around it to L2, for other blocks to read soon.
__device__ inline double load_with_neighbours(const double* from) {
  double x;
  asm volatile("ld.global.L2::256B.f64 %0, [%1];" : "=d"(x) : "l"(from));
  return x;
}

__device__ inline void prefetch_line(const void* address) { asm volatile("prefetch.global.L2 [%0];" ::"l"(address)); }

}  // namespace heddle::detail::gpu
