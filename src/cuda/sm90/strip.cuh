/// The layout in which tensor cores hold sums, and the store from it that serves any C.
#pragma once

#include <cstdint>

#include "cuda/launch.cuh"
#include "kernels/blend.hpp"

namespace heddle::detail::cuda::sm90 {

inline constexpr int strip_cols = 16;

/// One thread's view of a warp's strip of C: 16 columns, and twice as many rows as the thread has sums. The tensor
/// cores compute C's transpose, so that each pair of sums is adjacent in column-major C.
struct Strip {
  int i0;
  int j0;

  /// Where this thread's sum number `e` belongs.
  [[nodiscard]] __device__ int row(int e) const { return i0 + lane_index() % 4 * 2 + (e / 4 * 8 + e % 2); }
  [[nodiscard]] __device__ int col(int e) const { return j0 + lane_index() / 4 + e / 2 % 2 * 8; }

  [[nodiscard]] __device__ bool lies_within(const Operand& c, int sums) const {
    return i0 + 2 * sums <= c.rows && j0 + strip_cols <= c.cols;
  }
};

template <class T>
struct alignas(2 * sizeof(T)) Pair {
  T first;
  T second;
};

/// Blends the sums into C, leaving out those whose bit is set in `skipped`.
template <class T, int Count>
__device__ __forceinline__ void store_strip(const Operand& c, const Blend<T>& blend, const Strip& strip,
                                            const Wide<T> (&sums)[Count], std::uint64_t skipped = 0) {
  // A load cannot pass an earlier store, so C is read a batch at a time.
  constexpr int batch = 16;
  T* const columns[2] = {&c.at<T>(strip.row(0), strip.col(0)), &c.at<T>(strip.row(0), strip.col(2))};
  const auto address = [&](int e) { return columns[e / 2 % 2] + (e / 4 * 8 + e % 2); };
  const bool reads = blend.reads_output();
  const bool paired = reinterpret_cast<std::uintptr_t>(c.data) % sizeof(Pair<T>) == 0 && c.col_stride % 2 == 0;

  if (paired && skipped == 0 && strip.lies_within(c, Count)) {
    const auto pair = [&](int e) -> Pair<T>& { return *reinterpret_cast<Pair<T>*>(address(e)); };
    if (!reads) {
#pragma unroll
      for (int e = 0; e < Count; e += 2) pair(e) = {blend(sums[e]), blend(sums[e + 1])};
      return;
    }
#pragma unroll
    for (int e0 = 0; e0 < Count; e0 += batch) {
      Pair<T> old[batch / 2];
#pragma unroll
      for (int e = 0; e < batch; e += 2) old[e / 2] = pair(e0 + e);
#pragma unroll
      for (int e = 0; e < batch; e += 2) {
        pair(e0 + e) = {blend(sums[e0 + e], old[e / 2].first), blend(sums[e0 + e + 1], old[e / 2].second)};
      }
    }
    return;
  }

  const auto m = static_cast<int>(c.rows);
  const auto n = static_cast<int>(c.cols);
  const auto wanted = [&](int e) { return strip.row(e) < m && strip.col(e) < n && (skipped >> e % 64 & 1U) == 0; };
#pragma unroll
  for (int e0 = 0; e0 < Count; e0 += batch) {
    T old[batch];
#pragma unroll
    for (int e = e0; e < e0 + batch; ++e) old[e - e0] = reads && wanted(e) ? *address(e) : T{};
#pragma unroll
    for (int e = e0; e < e0 + batch; ++e) {
      if (wanted(e)) *address(e) = reads ? blend(sums[e], old[e - e0]) : blend(sums[e]);
    }
  }
}

}  // namespace heddle::detail::cuda::sm90
