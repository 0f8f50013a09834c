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
    return i0 + 2 * sums <= c.rows && j0 + strip_cols <= c.cols && c.band.covers(i0, j0, 2 * sums, strip_cols);
  }
};

/// Blends one thread's sums into C.
template <class T, int Count>
class StripStore {
 public:
  __device__ StripStore(const Operand& c, const Blend<T>& blend, const Strip& strip)
      : c_(c),
        blend_(blend),
        strip_(strip),
        columns_{&c.at<T>(strip.row(0), strip.col(0)), &c.at<T>(strip.row(0), strip.col(2))} {}

  /// Leaves out the sums whose bit is set in `skipped`.
  __device__ __forceinline__ void operator()(const Wide<T> (&sums)[Count], std::uint64_t skipped) const {
    const bool paired = reinterpret_cast<std::uintptr_t>(c_.data) % sizeof(Pair) == 0 && c_.col_stride % 2 == 0;
    if (!paired || skipped != 0 || !strip_.lies_within(c_, Count)) return update_elements(sums, skipped);
    if (blend_.reads_output()) return update_pairs(sums);
#pragma unroll
    for (int e = 0; e < Count; e += 2) pair(e) = {blend_(sums[e]), blend_(sums[e + 1])};
  }

 private:
  // A load cannot pass an earlier store, so C is read a batch at a time.
  static constexpr int batch = 16;

  struct alignas(2 * sizeof(T)) Pair {
    T first;
    T second;
  };

  [[nodiscard]] __device__ T& element(int e) const { return columns_[e / 2 % 2][e / 4 * 8 + e % 2]; }
  [[nodiscard]] __device__ Pair& pair(int e) const { return reinterpret_cast<Pair&>(element(e)); }

  __device__ __forceinline__ void update_pairs(const Wide<T> (&sums)[Count]) const {
#pragma unroll
    for (int e0 = 0; e0 < Count; e0 += batch) {
      Pair old[batch / 2];
#pragma unroll
      for (int e = 0; e < batch; e += 2) old[e / 2] = pair(e0 + e);
#pragma unroll
      for (int e = 0; e < batch; e += 2) {
        pair(e0 + e) = {blend_(sums[e0 + e], old[e / 2].first), blend_(sums[e0 + e + 1], old[e / 2].second)};
      }
    }
  }

  __device__ __forceinline__ void update_elements(const Wide<T> (&sums)[Count], std::uint64_t skipped) const {
    const auto m = static_cast<int>(c_.rows);
    const auto n = static_cast<int>(c_.cols);
    const auto below = static_cast<int>(std::min<Index>(c_.band.below, m));
    const auto above = static_cast<int>(std::min<Index>(c_.band.above, n));
    const auto wanted = [&](int e) {
      const int i = strip_.row(e);
      const int j = strip_.col(e);
      return i < m && j < n && i - j <= below && j - i <= above && (skipped >> e % 64 & 1U) == 0;
    };
    const bool reads = blend_.reads_output();
#pragma unroll
    for (int e0 = 0; e0 < Count; e0 += batch) {
      T old[batch];
#pragma unroll
      for (int e = e0; e < e0 + batch; ++e) old[e - e0] = reads && wanted(e) ? element(e) : T{};
#pragma unroll
      for (int e = e0; e < e0 + batch; ++e) {
        if (wanted(e)) element(e) = reads ? blend_(sums[e], old[e - e0]) : blend_(sums[e]);
      }
    }
  }

  const Operand& c_;
  Blend<T> blend_;
  Strip strip_;
  T* columns_[2];
};

template <class T, int Count>
__device__ __forceinline__ void store_strip(const Operand& c, const Blend<T>& blend, const Strip& strip,
                                            const Wide<T> (&sums)[Count], std::uint64_t skipped = 0) {
  StripStore<T, Count>(c, blend, strip)(sums, skipped);
}

}  // namespace heddle::detail::cuda::sm90
