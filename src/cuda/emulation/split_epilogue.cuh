/// What a warp does with a strip of the split product's sums. A strip starts on a word of refusals.
#pragma once

#include "cuda/emulation/split_steps.hpp"
#include "cuda/gemm/strip.cuh"

namespace heddle::detail::gpu {

/// A bit for each of this thread's `Count` elements that the guard has refused.
template <int Count, class T>
__device__ __forceinline__ std::uint64_t refused_in(const Refusals& refusals, Strip<T> strip) {
  std::uint64_t refused = 0;
#pragma unroll
  for (int e = 0; e < Count; ++e) {
    const int step = Strip<T>::row_step(e);
    const std::uint32_t word = refusals.word(strip.i0 + step - step % Refusals::word_rows, strip.col(e));
    refused |= std::uint64_t{word >> (strip.row(0) - strip.i0) >> step % Refusals::word_rows & 1U} << e;
  }
  return refused;
}

/// Records the elements that the epilogue has refused on seeing their sums.
template <class T>
__device__ __forceinline__ void refuse(const Matmul& call, const Refusals& refusals, Strip<T> strip,
                                       std::uint64_t elements) {
  for (; elements != 0; elements &= elements - 1) {
    const int e = __ffsll(static_cast<long long>(elements)) - 1;
    const int i = strip.row(e);
    const int j = strip.col(e);
    if (i >= call.m() || j >= call.n() || !call.c.band.holds(i, j)) continue;
    atomicOr(&refusals.word(i, j), 1U << i % Refusals::word_rows);
    if (*refusals.any == 0) *refusals.any = 1;
  }
}

/// Turns a strip's sums into elements of the product, by what the guard has found. A whole warp loads that together,
/// which it may do before it has the sums.
template <class T, int Elements>
class StripVerdict {
  static constexpr int parts = complex_number<T> ? 2 : 1;
  // A lane holds one in every 32 of the strip's rows.
  static constexpr int lane_rows = 2 * Elements / warp_threads;

 public:
  __device__ __forceinline__ void load(const Matmul& call, const SplitArguments& given, const Strip<T>& strip) {
    const auto scale_of = [](const split::Scale& line) {
      const int4 words = __ldg(reinterpret_cast<const int4*>(&line));
      return split::Scale{words.x, __int_as_float(words.y), __int_as_float(words.z), __int_as_float(words.w)};
    };
    any_refused_ = *given.refusals.any != 0;
    const split::Scale cols[2] = {scale_of(given.cols[strip.col(0)]), scale_of(given.cols[strip.col(Strip<T>::run)])};
    col_inverses_[0] = cols[0].inverse;
    col_inverses_[1] = cols[1].inverse;
    split::Scale weakest{};
#pragma unroll
    for (int at = 0; at < lane_rows; ++at) {
      const int i = std::min(strip.i0 + at * warp_threads + lane_index(), static_cast<int>(call.m()) - 1);
      const split::Scale row = scale_of(given.rows[i]);
      row_inverses_[at] = row.inverse;
      weakest = at == 0 ? row : split::weaker(weakest, row);
    }
    weakest = over_warp(weakest, [](const split::Scale& a, const split::Scale& b) { return split::weaker(a, b); });
    const split::Scale weaker_col = split::weaker(cols[0], cols[1]);
    const bool has_inverses = weakest.inverse != 0 && weaker_col.inverse != 0;
    largest_sure_ = has_inverses ? split::Guard::largest_sure(weakest, weaker_col) : -1;
  }

  /// Records the elements that the guard refuses, and returns a bit for each.
  __device__ __forceinline__ std::uint64_t judge(const Matmul& call, const SplitArguments& given, const Strip<T>& strip,
                                                 const float (&sums)[parts * Elements], T (&elements)[Elements]) const {
    const auto set = [&](int e, auto unscaled) {
      if constexpr (complex_number<T>) {
        elements[e] = {unscaled(sums[2 * e]), unscaled(sums[2 * e + 1])};
      } else {
        elements[e] = unscaled(sums[e]);
      }
    };
    float largest = 0;
#pragma unroll
    for (int e = 0; e < Elements; ++e) {
      if (Strip<T>::side(e) != 0) continue;
      const int step = Strip<T>::row_step(e);
      const float row = shuffle(row_inverses_[step / warp_threads], strip.row(0) - strip.i0 + step % warp_threads);
#pragma unroll
      for (int side = 0; side < 2; ++side) {
        set(e + side * Strip<T>::run, [&](float sum) {
          largest = fmaxf(largest, std::fabs(sum));
          return sum * row * col_inverses_[side];
        });
      }
    }
    const std::uint64_t refused = any_refused_ ? refused_in<Elements>(given.refusals, strip) : 0;
    if (largest <= largest_sure_) return refused;

    std::uint64_t refused_by_sum = 0;
#pragma unroll
    for (int e = 0; e < Elements; ++e) {
      const split::Scale& row = given.rows[strip.row(e)];
      const split::Scale& col = given.cols[strip.col(e)];
      set(e, [&](float sum) {
        refused_by_sum |= std::uint64_t{!split::Guard::accepts(sum, row, col)} << e;
        return split::scaled(sum, -row.shift - col.shift);
      });
    }
    refuse(call, given.refusals, strip, refused_by_sum & ~refused);
    return refused | refused_by_sum;
  }

 private:
  float row_inverses_[lane_rows] = {};
  float col_inverses_[2] = {};
  // Up to this magnitude, the guard accepts every sum and the inverses unscale it.
  float largest_sure_ = -1;
  bool any_refused_ = false;
};

}  // namespace heddle::detail::gpu
