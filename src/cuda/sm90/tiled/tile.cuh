/// One tile of a product, computed by one block. Operands come through a ring of stages in shared memory, and the sums
/// leave through the same memory. Several blocks share a multiprocessor, and hide each other's waits.
///
/// The arithmetic is a Core: FmaCore or MmaCore.
#pragma once

#include "cuda/sm90/tiled/panel.cuh"
#include "cuda/sm90/work.hpp"
#include "kernels/blend.hpp"

namespace heddle::detail::cuda::sm90 {

/// Slices of k are whole steps of this many values, whatever the core.
inline constexpr int tiled_step = 32;

template <class Core>
class Tiled {
  using T = typename Core::Element;
  using W = Wide<T>;
  static constexpr int stage_elements = Core::PanelA::elements + Core::PanelB::elements;
  static constexpr int stages = stage_elements * sizeof(T) > 12 * 1024 ? 3 : 4;
  static constexpr int sums_ld = Core::rows + vector_bytes / sizeof(T);

 public:
  static constexpr int shared_bytes = sizeof(T) * std::max(stages * stage_elements, sums_ld * Core::cols);
  static constexpr int resident_blocks = 65536 / (tiled_threads * Core::most_registers);

  __device__ Tiled(const Matmul& call, const Unit& unit, const Blend<T>& blend)
      : call_(call), unit_(unit), blend_(blend) {}

  __device__ __forceinline__ Core sum() const {
    // An array of pointers to operands that are not needed may be null.
    const bool reads = blend_.reads_operands();
    const Index l0 = Index{unit_.first_step} * tiled_step;
    auto a = Lines<T>::of(reads ? call_.a.item(unit_.item) : call_.a, unit_.i0, l0);
    auto b = Lines<T>::of((reads ? call_.b.item(unit_.item) : call_.b).transposed(), unit_.j0, l0);
    const int k = reads ? static_cast<int>(std::min(call_.k() - l0, Index{unit_.steps} * tiled_step)) : 0;

    Core core(a, b, call_.a.conjugated != call_.b.conjugated);
    int filled = 0;
#pragma unroll 1
    for (int l = 0; l < k + (stages - 1) * Core::depth; l += Core::depth) {
      wait_for_copies<stages - 2>();
      __syncthreads();
      if (l < k) {
        const SharedAddress to = shared_address(memory() + filled * stage_elements);
        Core::PanelA::fetch(to, a, k - l);
        Core::PanelB::fetch(to + Core::PanelA::elements * sizeof(T), b, k - l);
      }
      commit_copies();
      filled = filled + 1 == stages ? 0 : filled + 1;
      const T* oldest = memory() + filled * stage_elements;
      if (l >= (stages - 1) * Core::depth) core.accumulate(oldest, oldest + Core::PanelA::elements);
    }
    __syncthreads();
    return core;
  }

  /// Starts C on its way to L2, if it will be read.
  __device__ void prefetch() const {
    constexpr int line = 128 / sizeof(T);
    constexpr int down = ceil_div(Core::rows, line);
    if (!blend_.reads_output()) return;
    const Operand c = call_.c.item(unit_.output);
    for (int e = thread_index(); e < down * Core::cols; e += tiled_threads) {
      const int i = unit_.i0 + e % down * line;
      const int j = unit_.j0 + e / down;
      if (i < c.rows && j < c.cols) asm volatile("prefetch.global.L2 [%0];" ::"l"(&c.at<T>(i, j)));
    }
  }

  /// Puts the sums where `store` finds them.
  __device__ __forceinline__ void stash(const Core& core) const {
    core.visit([&](int i, int j, W sum) { sums()[i + j * sums_ld] = conjugate_if(call_.a.conjugated, sum); });
    __syncthreads();
  }

  /// Blends into C the elements for which wanted(i, j) holds.
  template <class Wanted>
  __device__ __forceinline__ void store(Wanted wanted) const {
    constexpr int abreast = tiled_threads / Core::rows;
    // A load cannot pass an earlier store, so C is read a batch at a time.
    constexpr int batch = std::min<int>(Core::cols / abreast, sizeof(T) > 8 ? 8 : 16);
    const Operand c = call_.c.item(unit_.output).block(unit_.i0, unit_.j0, 0, 0);
    const int i = thread_index() % Core::rows;
    if (unit_.i0 + i >= call_.m()) return;
    const auto in_tile = [](Index j) { return static_cast<int>(std::max<Index>(-1, std::min<Index>(j, Core::cols))); };
    const int first = in_tile(i - c.band.below);
    const int end = in_tile(std::min(call_.n() - unit_.j0, i + c.band.above + 1));
    const bool hermitian = complex_number<T> && c.structure == Structure::hermitian;
    const int diagonal = hermitian ? in_tile(i - c.diagonal()) : -1;
    const bool reads = blend_.reads_output();
#pragma unroll 1
    for (int j0 = thread_index() / Core::rows; j0 < end; j0 += batch * abreast) {
      T* row = &c.at<T>(i, j0);
      const auto writes = [&](int j) { return j >= first && j < end && wanted(unit_.i0 + i, unit_.j0 + j); };
      T old[batch];
#pragma unroll
      for (int e = 0; e < batch; ++e) old[e] = reads && writes(j0 + e * abreast) ? row[e * abreast * c.col_stride] : T{};
#pragma unroll
      for (int e = 0; e < batch; ++e) {
        const int j = j0 + e * abreast;
        blend_.update(old[e], sums()[i + j * sums_ld], j == diagonal);
        if (writes(j)) row[e * abreast * c.col_stride] = old[e];
      }
    }
  }

 private:
  static __device__ T* memory() {
    extern __shared__ uint4 tiled_memory[];
    return reinterpret_cast<T*>(tiled_memory);
  }
  static __device__ W* sums() { return reinterpret_cast<W*>(memory()); }

  const Matmul& call_;
  const Unit& unit_;
  const Blend<T>& blend_;
};

}  // namespace heddle::detail::cuda::sm90
