/// The keywords and built-in functions of CUDA C++ that heddle's portable kernels use.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "simt.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): they are CUDA's names.
#undef __shared__
#undef __forceinline__
#undef __noinline__
#undef __launch_bounds__
#undef __grid_constant__
#define __shared__ static
#define __forceinline__ inline
#define __noinline__
#define __launch_bounds__(...)
#define __grid_constant__

inline const uint3& threadIdx = heddle::test::simt::position.thread;
inline const uint3& blockIdx = heddle::test::simt::position.block;
inline const uint3& blockDim = heddle::test::simt::position.block_size;
inline const uint3& gridDim = heddle::test::simt::position.grid_size;

inline void __syncthreads() { heddle::test::simt::sync_block(); }
inline int __syncthreads_or(bool yes) { return heddle::test::simt::sync_block(yes) ? 1 : 0; }

inline void __syncwarp() { heddle::test::simt::exchange(0); }

template <class T>
T __shfl_sync(unsigned /*mask*/, T value, int lane) {
  return heddle::test::simt::exchange(value)[lane];
}
template <class T>
T __shfl_xor_sync(unsigned mask, T value, int apart) {
  return __shfl_sync(mask, value, heddle::test::simt::lane() ^ apart);
}
template <class T>
T __reduce_min_sync(unsigned /*mask*/, T value) {
  return std::ranges::min(heddle::test::simt::exchange(value));
}
template <class T>
T __reduce_max_sync(unsigned /*mask*/, T value) {
  return std::ranges::max(heddle::test::simt::exchange(value));
}
inline unsigned __ballot_sync(unsigned /*mask*/, int yes) {
  unsigned all = 0;
  for (const unsigned bit : heddle::test::simt::exchange(yes != 0 ? 1U << heddle::test::simt::lane() : 0U)) all |= bit;
  return all;
}

inline int __all_sync(unsigned mask, int yes) { return __ballot_sync(mask, yes) == mask ? 1 : 0; }
inline void __nanosleep(unsigned /*nanoseconds*/) { heddle::test::simt::await_store(); }

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned choices) {
  const std::uint64_t bytes = std::uint64_t{high} << 32U | low;
  unsigned word = 0;
  for (unsigned at = 0; at < 4; ++at) word |= (bytes >> 8 * (choices >> 4 * at & 7U) & 0xffU) << 8 * at;
  return word;
}

inline int __popc(unsigned x) { return std::popcount(x); }
inline int __popcll(std::uint64_t x) { return std::popcount(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(std::int64_t x) { return __builtin_ffsll(x); }
inline float __int_as_float(int x) { return std::bit_cast<float>(x); }

template <class T>
T __ldg(const T* from) {
  return *from;
}
template <class T>
T __ldcs(const T* from) {
  return *from;
}

inline unsigned atomicAdd(unsigned* to, unsigned x) { return std::exchange(*to, *to + x); }
inline int atomicExch(int* to, int x) { return std::exchange(*to, x); }
template <class T>
T atomicMax(T* to, T x) {
  return std::exchange(*to, std::max(*to, x));
}
inline unsigned atomicOr(unsigned* to, unsigned x) { return std::exchange(*to, *to | x); }
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
