/// The layout of the tensor cores' accumulators, and an epilogue that stores them directly to any C.
#pragma once

#include <cstdint>

#include "cuda/ptx.cuh"
#include "gpu/launch.cuh"
#include "kernels/epilogue.hpp"

namespace heddle::detail::gpu {

inline constexpr int strip_cols = 16;

/// One thread's view of a warp's strip of C, which has 16 columns. The tensor cores compute C's transpose, so that each
/// pair of their sums is adjacent in column-major C: two real elements, or the parts of a complex one.
template <class T>
struct Strip {
  static constexpr int run = complex_number<T> ? 1 : 2;
  struct alignas(run * sizeof(T)) Run {
    T items[run];
  };

  int i0;
  int j0;

  /// Whether every column of C starts at a multiple of `bytes`.
  [[nodiscard]] static __device__ bool is_aligned(const Operand& c, std::size_t bytes = sizeof(Run)) {
    return (reinterpret_cast<std::uintptr_t>(c.data) | c.col_stride * sizeof(T)) % bytes == 0;
  }

  /// Where this thread's element number `e` belongs.
  [[nodiscard]] __device__ int row(int e) const { return i0 + lane_index() % 4 * run + row_step(e); }
  [[nodiscard]] __device__ int col(int e) const { return j0 + lane_index() / 4 + side(e) * 8; }
  static constexpr int row_step(int e) { return e / (2 * run) * 4 * run + e % run; }
  static constexpr int side(int e) { return e / run % 2; }

  /// Prefetches the strip into L2.
  __device__ void prefetch(const Operand& c, int rows) const {
    constexpr int line = 128 / sizeof(T);
    const int j = j0 + lane_index() / 2;
    const int end = j < c.cols ? std::min(i0 + rows, static_cast<int>(c.rows)) : 0;
    for (int i = i0 + lane_index() % 2 * line; i < end; i += 2 * line) prefetch_line(&c.at<T>(i, j));
  }

  /// Whether a strip of `count` elements for each thread lies inside C, and clear of any diagonal.
  [[nodiscard]] __device__ bool lies_within(const Operand& c, int count) const {
    return i0 + 2 * count <= c.rows && j0 + strip_cols <= c.cols &&
           c.band.covers(i0 - 1, j0, 2 * count + 2, strip_cols);
  }
};

/// Applies the epilogue to one thread's sums, and stores them to C.
template <class T, int Count>
class StripEpilogue {
  using Run = typename Strip<T>::Run;
  static constexpr int run = Strip<T>::run;

 public:
  __device__ StripEpilogue(const Operand& c, const Epilogue<T>& epilogue, const Strip<T>& strip)
      : c_(c),
        epilogue_(epilogue),
        strip_(strip),
        columns_{&c.at<T>(strip.row(0), strip.col(0)), &c.at<T>(strip.row(0), strip.col(run))} {}

  /// Leaves out the sums whose bit is set in `skipped`.
  __device__ __forceinline__ void operator()(const Wide<T> (&sums)[Count], std::uint64_t skipped) const {
    if (!Strip<T>::is_aligned(c_) || skipped != 0 || !strip_.lies_within(c_, Count))
      return update_elements(sums, skipped);
    if constexpr (half_number<T>) {
      if (Strip<T>::is_aligned(c_, vector_bytes))
        return epilogue_.reads_output() ? update_vectors<true>(sums) : update_vectors<false>(sums);
    }
    epilogue_.reads_output() ? update_runs<true>(sums) : update_runs<false>(sums);
  }

 private:
  // A load cannot pass an earlier store, so C is read a batch at a time.
  static constexpr int batch = Count % (16 * run) == 0 ? 16 * run : 16;

  [[nodiscard]] __device__ T& element(int e) const { return columns_[Strip<T>::side(e)][Strip<T>::row_step(e)]; }

  // Four lanes share a column. Its 16-bit runs would write half a sector at a time, so the lanes trade theirs.
  static constexpr int quad = 4;
  struct alignas(vector_bytes) Runs {
    Run runs[quad];
  };

  // Run q of the quad's lane p becomes run p of its lane q.
  static __device__ __forceinline__ Runs transposed(Runs own) {
#pragma unroll
    for (int bit = 1; bit < quad; bit *= 2) {
      const bool is_upper = (lane_index() & bit) != 0;
#pragma unroll
      for (int q = 0; q < quad; ++q) {
        if ((q & bit) != 0) continue;
        const Run low = own.runs[q];
        const Run high = own.runs[q + bit];
        const Run traded = shuffle(is_upper ? low : high, lane_index() ^ bit);
        own.runs[q] = is_upper ? traded : low;
        own.runs[q + bit] = is_upper ? high : traded;
      }
    }
    return own;
  }

  template <bool Reads>
  __device__ __forceinline__ void update_vectors(const Wide<T> (&sums)[Count]) const {
    const auto first_of = [](int vector) { return vector / 2 * 2 * quad * run + vector % 2 * run; };
    const auto in_c = [&](int e) -> Runs& {
      return *reinterpret_cast<Runs*>(&element(e) + lane_index() % quad * (quad - 1) * run);
    };
#pragma unroll
    for (int e0 = 0; e0 < Count; e0 += batch) {
      Runs vectors[batch / (quad * run)] = {};
#pragma unroll
      for (int v = 0; Reads && v < batch / (quad * run); ++v) vectors[v] = in_c(e0 + first_of(v));
#pragma unroll
      for (int v = 0; v < batch / (quad * run); ++v) {
        Runs own = Reads ? transposed(vectors[v]) : vectors[v];
#pragma unroll
        for (int e = 0; e < quad * run; ++e) {
          T& item = own.runs[e / run].items[e % run];
          const Wide<T> sum = sums[e0 + first_of(v) + e / run * 2 * run + e % run];
          item = Reads ? epilogue_(sum, item) : epilogue_(sum);
        }
        in_c(e0 + first_of(v)) = transposed(own);
      }
    }
  }

  template <bool Reads>
  __device__ __forceinline__ void update_runs(const Wide<T> (&sums)[Count]) const {
#pragma unroll
    for (int e0 = 0; e0 < Count; e0 += batch) {
      Run runs[batch / run];
#pragma unroll
      for (int e = 0; Reads && e < batch; e += run) runs[e / run] = reinterpret_cast<const Run&>(element(e0 + e));
#pragma unroll
      for (int e = 0; e < batch; ++e) {
        T& item = runs[e / run].items[e % run];
        item = Reads ? epilogue_(sums[e0 + e], item) : epilogue_(sums[e0 + e]);
        if (e % run == run - 1) reinterpret_cast<Run&>(element(e0 + e + 1 - run)) = runs[e / run];
      }
    }
  }

  __device__ __forceinline__ void update_elements(const Wide<T> (&sums)[Count], std::uint64_t skipped) const {
    // For each of the thread's two columns, as steps from its first row.
    const auto step_to = [&](Index i) {
      return static_cast<int>(std::max<Index>(-1, std::min<Index>(i - strip_.row(0), 2 * Count)));
    };
    int first[2];
    int end[2];
    int diagonal[2];
#pragma unroll
    for (int side = 0; side < 2; ++side) {
      const int j = strip_.col(side * run);
      first[side] = step_to(j - c_.band.above);
      end[side] = j < c_.cols ? step_to(std::min(c_.rows, j + c_.band.below + 1)) : 0;
      diagonal[side] = complex_number<T> && c_.structure == Structure::hermitian ? step_to(j + c_.diagonal()) : -1;
    }
    const auto wanted = [&](int e) {
      const int step = Strip<T>::row_step(e);
      return step >= first[Strip<T>::side(e)] && step < end[Strip<T>::side(e)] && (skipped >> e % 64 & 1U) == 0;
    };
    const bool reads = epilogue_.reads_output();
#pragma unroll
    for (int e0 = 0; e0 < Count; e0 += batch) {
      T old[batch];
#pragma unroll
      for (int e = e0; e < e0 + batch; ++e) old[e - e0] = reads && wanted(e) ? element(e) : T{};
#pragma unroll
      for (int e = e0; e < e0 + batch; ++e) {
        epilogue_.update(old[e - e0], sums[e], Strip<T>::row_step(e) == diagonal[Strip<T>::side(e)]);
        if (wanted(e)) element(e) = old[e - e0];
      }
    }
  }

  const Operand& c_;
  Epilogue<T> epilogue_;
  Strip<T> strip_;
  T* columns_[2];
};

template <class T, int Count>
__device__ __forceinline__ void store_strip(const Operand& c, const Epilogue<T>& epilogue, const Strip<T>& strip,
                                            const Wide<T> (&sums)[Count], std::uint64_t skipped = 0) {
  StripEpilogue<T, Count>(c, epilogue, strip)(sums, skipped);
}

}  // namespace heddle::detail::gpu
