/// The witnesses of one tile of an emulation that does not pack. They are looked for in the first stages of its k.
#pragma once

#include "cuda/gemm/tiled/core.cuh"
#include "cuda/sm90/ptx.cuh"
#include "gpu/kernels.hpp"
#include "kernels/number.hpp"
#include "kernels/witness.hpp"

namespace heddle::detail::gpu::sm90 {

/// One consumer's view. The lines of A come first, and then those of B; the consumer with a line's number samples it.
template <class T, int Rows, int Cols>
class TileWitnesses {
  static constexpr int parts = complex_number<T> ? 2 : 1;
  static constexpr int lines = Rows + Cols;
  // With four groups, lines that are half zeros lack witnesses in one element of 10^10.
  static constexpr int most_groups = 4;

 public:
  /// It lies at the start of dynamic_shared.
  struct Shared {
    witness::Masks masks[most_groups][lines];
    float levels[lines];  ///< 0 until the line has a nonzero value, and Inf for a line outside C.
    std::uint32_t traits[lines];
  };

  __device__ void start(int rows_left, int cols_left) {
    if (thread_index() >= lines) return;
    const bool is_outside = thread_index() < Rows ? thread_index() >= rows_left : thread_index() - Rows >= cols_left;
    shared().levels[thread_index()] = is_outside ? INFINITY : 0;
    shared().traits[thread_index()] = 0;
  }

  /// Whether the first group proves that every element has enough witnesses, so that no more are sampled.
  [[nodiscard]] __device__ bool is_dense() const { return groups_ == dense; }
  [[nodiscard]] __device__ bool wants_stage() const { return groups_ < most_groups; }

  /// For all `Threads` consumers together. A stage is one group.
  template <int Threads, class PanelA, bool AKMajor, class PanelB, bool BKMajor>
  __device__ __forceinline__ void sample(const T* a, const T* b) {
    static_assert(lines <= Threads);
    const bool has_line = thread_index() < lines;
    const auto own_values = [&] {
      Group values;
      thread_index() < Rows ? load<PanelA, AKMajor>(values, a, thread_index())
                            : load<PanelB, BKMajor>(values, b, thread_index() - Rows);
      return values;
    };
    int wide = 0;
    if (has_line && shared().levels[thread_index()] == 0) {
      const Group values = own_values();
      const float level = shared().levels[thread_index()] = level_for(values);
#pragma unroll
      for (int e = 0; e < witness::group; ++e) wide += witness::is_wide(values.value(e), level) ? 1 : 0;
    }
    if (groups_ == 0) {
      const bool lacks = has_line && level_of(thread_index()) != INFINITY && !witness::must_have_witnesses(wide, wide);
      if (!named_barrier_or<Threads>(lacks)) return void(groups_ = dense);
    }
    if (has_line) shared().masks[groups_][thread_index()] = masks_of(own_values(), shared().levels[thread_index()]);
    ++groups_;
  }

  static __device__ float level_of(int line) { return shared().levels[line]; }

  __device__ void add_traits(int line, std::uint32_t traits) const { atomicOr(&shared().traits[line], traits); }

  /// Valid once all the traits have been added.
  [[nodiscard]] __device__ __forceinline__ bool accept(int i, int j) const {
    const Shared& all = shared();
    if (is_dense()) return ((all.traits[i] | all.traits[Rows + j]) & witness::unsplittable) == 0;
    return witness::accepts<complex_number<T>>(
        all.traits[i], all.traits[Rows + j], groups_, [&](int group) { return all.masks[group][i]; },
        [&](int group) { return all.masks[group][Rows + j]; });
  }

  [[nodiscard]] __device__ __forceinline__ bool show_in(int i, int j, T sum) const {
    const float weight = witness::least_weight(shared().levels[i], shared().levels[Rows + j]);
    return witness::show_in(weight, part_of(sum, 0)) && witness::show_in(weight, part_of(sum, parts - 1));
  }

 private:
  struct alignas(vector_bytes) Group {
    T items[witness::group / parts];

    [[nodiscard]] __device__ float value(int e) const { return part_of(items[e / parts], e % parts); }
  };

  template <class Panel, bool KMajor>
  static __device__ __forceinline__ void load(Group& values, const T* panel, int line) {
    if constexpr (KMajor) {
      Panel::load_run(values.items, panel, line, 0);
    } else {
#pragma unroll
      for (int l = 0; l < witness::group / parts; ++l) values.items[l] = panel[line + l * Panel::k_stride];
    }
  }

  static __device__ __forceinline__ float level_for(const Group& values) {
    constexpr int half = witness::group / 2;
    float sums[2] = {};
#pragma unroll
    for (int e = 0; e < witness::group; ++e) sums[e / half] += std::fabs(values.value(e));
    if (sums[0] + sums[1] == 0) return 0;
    // The half with the smaller sum is unaffected by one large value, such as a dominant diagonal's.
    const float least = fminf(sums[0], sums[1]);
    return fminf(witness::level_for((least > 0 ? least : sums[0] + sums[1]) / half), std::numeric_limits<float>::max());
  }

  static __device__ __forceinline__ witness::Masks masks_of(const Group& values, float level) {
    if (level == 0) return {};
    witness::Masks masks;
#pragma unroll
    for (int e = 0; e < witness::group; ++e) masks.note(e, values.value(e), level);
    return masks;
  }

  static __device__ Shared& shared() { return *reinterpret_cast<Shared*>(dynamic_shared()); }

  static constexpr int dense = most_groups + 1;
  int groups_ = 0;  // How many have been sampled, or `dense`.
};

}  // namespace heddle::detail::gpu::sm90
