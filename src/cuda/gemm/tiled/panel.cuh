/// Asynchronous copies of an operand's panels to shared memory, for any alignment and either layout.
#pragma once

#include "cuda/ptx.cuh"
#include "gpu/launch.cuh"

namespace heddle::detail::gpu {

/// Of an operand with a row for each line.
constexpr bool is_k_major(const Operand& x) { return x.row_stride != 1 || x.col_stride == 1; }

/// Some rows of A or columns of B, from some value of k on.
template <class T>
struct Lines {
  const T* first;
  Index ld;
  int count;  ///< There may be more than a tile needs.
  bool k_major;

  /// `x` has a row for each line.
  static __device__ Lines of(const Operand& x, int line0, Index l0) {
    const bool k_major = is_k_major(x);
    return {static_cast<const T*>(x.data) + line0 * x.row_stride + l0 * x.col_stride,
            k_major ? x.row_stride : x.col_stride, static_cast<int>(x.rows) - line0, k_major};
  }

  [[nodiscard]] __device__ bool is_aligned() const {
    return (reinterpret_cast<std::uintptr_t>(first) | ld * sizeof(T)) % vector_bytes == 0;
  }
};

/// `Count` lines by `Depth` values of k in shared memory. It keeps the operand's layout, unless it must be `ByLines`,
/// with the lines adjacent. The padding spreads both the copies and the reads over the banks. Lines of single
/// precision would need padding of half a sector, so their vectors are permuted instead.
template <class T, int Count, int Depth, bool ByLines>
class TiledPanel {
  static constexpr int size = sizeof(T);
  static constexpr int parts = size / alignof(T);
  static constexpr int vector = vector_bytes / size;
  static constexpr bool is_swizzled = !ByLines && alignof(T) == 4;
  static_assert(!is_swizzled || Depth * size == row_bytes);

 public:
  static constexpr bool by_lines = ByLines;
  /// Between values of k if the lines are adjacent, and otherwise between lines.
  static constexpr int k_stride = Count + (ByLines ? 16 : 32 * parts) / size;
  static constexpr int line_stride = Depth + (is_swizzled ? 0 : 4 / parts);
  static constexpr int elements = std::max(Depth * k_stride, ByLines ? 0 : Count* line_stride);

  /// Where a k-major operand has a value.
  static constexpr int k_major_offset(int line, int k) { return line * line_stride + (k ^ swizzle_of(line) * vector); }

  /// Reads whole vectors of one line of a k-major operand, from value `first` on.
  template <int Length>
  static __device__ __forceinline__ void load_run(T (&values)[Length], const T* panel, int line, int first) {
    struct alignas(vector_bytes) Vector {
      T items[vector];
    };
#pragma unroll
    for (int k = 0; k < Length; k += vector) {
      const Vector some = reinterpret_cast<const Vector&>(panel[k_major_offset(line, first + k)]);
#pragma unroll
      for (int e = 0; e < vector; ++e) values[k + e] = some.items[e];
    }
  }

  /// Starts to copy the next panel, with zeros past the last `k_left` values.
  static __device__ __forceinline__ void fetch(SharedAddress to, Lines<T>& x, int k_left) {
    const auto in_vectors = [&](int left, int most) { return x.is_aligned() && (left >= most || left % vector == 0); };
    if (!x.k_major) {
      if (in_vectors(x.count, Count)) {
        copy<Count, Depth, true, Count / vector, 1, k_stride>(to, x, x.count, k_left);
      } else {
        copy<Count, Depth, false, Count, 1, k_stride>(to, x, x.count, k_left);
      }
    } else if constexpr (ByLines) {
      copy<Depth, Count, false, 8, k_stride, 1>(to, x, k_left, x.count);
    } else if (in_vectors(k_left, Depth)) {
      copy<Depth, Count, true, Depth / vector, 1, line_stride, is_swizzled>(to, x, k_left, x.count);
    } else {
      copy<Depth, Count, false, Depth, 1, line_stride, is_swizzled>(to, x, k_left, x.count);
    }
    x.first += x.k_major ? Depth : Depth * x.ld;
  }

  /// The same, with zeros also wherever wanted(line, k) does not hold. It is slower.
  template <class Wanted>
  static __device__ __forceinline__ void fetch_if(SharedAddress to, Lines<T>& x, int k_left, Wanted wanted) {
    static_assert(!ByLines);
#pragma unroll 2
    for (unsigned e = threadIdx.x % warpgroup_threads; e < Count * Depth; e += warpgroup_threads) {
      const auto along = static_cast<int>(x.k_major ? e % Depth : e % Count);
      const auto run = static_cast<int>(x.k_major ? e / Depth : e / Count);
      const int line = x.k_major ? run : along;
      const int k = x.k_major ? along : run;
      cp_async_element(to + (x.k_major ? k_major_offset(line, k) : line + k * k_stride) * size,
                       x.first + along + run * x.ld, line < x.count && k < k_left && wanted(line, k));
    }
    x.first += x.k_major ? Depth : Depth * x.ld;
  }

 private:
  // Eight adjacent lines have each vector in different banks, and four have each pair of vectors.
  static constexpr int swizzle_of(int line) { return is_swizzled ? (line & 3) << 1 | (line >> 2 & 1) : 0; }

  // Copies `Runs` runs of `Length` adjacent elements, with `Along` threads to a run.
  template <int Length, int Runs, bool InVectors, int Along, int ElementStride, int RunStride, bool Swizzles = false>
  static __device__ __forceinline__ void copy(SharedAddress to, const Lines<T>& x, int length, int runs) {
    constexpr int width = InVectors ? vector : 1;
    constexpr int per_pass = warpgroup_threads / Along;
    // Otherwise the compiler hoists every layout's offsets out of the mainloop, and spills them.
    unsigned thread = threadIdx.x % warpgroup_threads;
    Index ld = x.ld;
    make_opaque(thread, ld);
    const int e0 = static_cast<int>(thread % Along) * width;
    const int run0 = static_cast<int>(thread / Along);
    if (per_pass > Runs && run0 >= Runs) return;
    const T* from = x.first + e0 + run0 * ld;
    to += (Swizzles ? k_major_offset(run0, e0) : e0 * ElementStride + run0 * RunStride) * size;
    length -= e0;
    runs -= run0;
#pragma unroll
    for (int run = 0; run < Runs; run += per_pass, from += per_pass * ld) {
#pragma unroll
      for (int e = 0; e < Length; e += Along * width) {
        const SharedAddress destination =
            (to ^ (Swizzles ? swizzle_of(run) * int{vector_bytes} : 0)) + (e * ElementStride + run * RunStride) * size;
        const bool wanted = e < length && run < runs;
        InVectors ? cp_async<vector_bytes>(destination, from + e, wanted)
                  : cp_async_element(destination, from + e, wanted);
      }
    }
  }
};

}  // namespace heddle::detail::gpu
