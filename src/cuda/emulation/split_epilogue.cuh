/// What a warp does with a strip of the split product's sums. A strip starts on a word of refusals.
#pragma once

#include "cuda/emulation/split_steps.hpp"
#include "cuda/gemm/strip.cuh"

namespace heddle::detail::gpu {

/// A bit for each of this thread's `Count` elements that the guard has refused.
template <int Count, class T>
__device__ __forceinline__ std::uint64_t refused_in(const Refusals& refusals, Strip<T> strip) {
  std::uint64_t refused = 0;
  if (*refusals.any == 0) return refused;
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

/// Undoes the lines' scales, and returns a bit for each element with a sum that the guard does not accept.
template <class T, int Elements, int Count>
__device__ __forceinline__ std::uint64_t unscale(const SplitArguments& given, T (&elements)[Elements],
                                                 const float (&sums)[Count], const Strip<T>& strip) {
  constexpr int parts = Count / Elements;
  const auto scale_of = [](const split::Scale& line) {
    const int4 words = __ldg(reinterpret_cast<const int4*>(&line));
    return split::Scale{words.x, __int_as_float(words.y), __int_as_float(words.z)};
  };
  const split::Scale cols[2] = {scale_of(given.cols[strip.col(0)]), scale_of(given.cols[strip.col(Strip<T>::run)])};
  split::Scale weakest_row = scale_of(given.rows[strip.row(0)]);
  float largest = 0;
#pragma unroll
  for (int e = 0; e < Elements; ++e) {
    const split::Scale row = scale_of(given.rows[strip.row(e)]);
    if (Strip<T>::side(e) == 0) weakest_row = split::weaker(weakest_row, row);
    const auto unscaled = [&](int part) {
      largest = fmaxf(largest, std::fabs(sums[parts * e + part]));
      return split::scaled(sums[parts * e + part], -row.shift - cols[Strip<T>::side(e)].shift);
    };
    if constexpr (complex_number<T>) {
      elements[e] = {unscaled(0), unscaled(1)};
    } else {
      elements[e] = unscaled(0);
    }
  }
  std::uint64_t refused_by_sum = 0;
  if (split::Guard::accepts_up_to(largest, weakest_row, split::weaker(cols[0], cols[1]))) return refused_by_sum;
#pragma unroll
  for (int e = 0; e < Count; ++e) {
    const split::Scale& row = given.rows[strip.row(e / parts)];
    refused_by_sum |= std::uint64_t{!split::Guard::accepts(sums[e], row, cols[Strip<T>::side(e / parts)])} << e / parts;
  }
  return refused_by_sum;
}

/// Stores the elements that the guard accepts to item `output` of C, and records the rest.
template <class T, int Count>
__device__ __forceinline__ void store_split(const Matmul& call, const SplitArguments& given, int output,
                                            const Strip<T>& strip, const float (&sums)[Count]) {
  constexpr int count = complex_number<T> ? Count / 2 : Count;
  T elements[count];
  const std::uint64_t refused_by_sum = unscale(given, elements, sums, strip);
  const std::uint64_t refused = refused_in<count>(given.refusals, strip);
  refuse(call, given.refusals, strip, refused_by_sum & ~refused);
  store_strip(call.c.item(output), Epilogue<T>(call.alpha, call.beta), strip, elements, refused | refused_by_sum);
}

}  // namespace heddle::detail::gpu
