/// A Core that sums in runs: each run of k starts from zero, and is then added to the total. Small terms that follow a
/// large one are so not rounded to its last bit one by one.
#pragma once

#include "cuda/gemm/tiled/fma_core.cuh"
#include "cuda/gemm/tiled/mma_core.cuh"

namespace heddle::detail::gpu {

template <class Core>
class InRuns : public Core {
  using T = typename Core::Element;
  static constexpr int run_stages = 64 / Core::depth;

 public:
  /// There are twice as many sums in its registers.
  static constexpr int resident_blocks = alignof(T) == 4 ? 3 : 2;

  __device__ explicit InRuns(bool conjugates_b) : Core(conjugates_b), run_(conjugates_b) {}

  template <bool AKMajor, bool BKMajor, class Release>
  __device__ __forceinline__ void accumulate(const T* a, const T* b, int k_left, Release release) {
    run_.template accumulate<AKMajor, BKMajor>(a, b, k_left, release);
    if (++stages_ % run_stages == 0 || k_left <= Core::depth) this->take_sums_of(run_);
  }

 private:
  Core run_;
  unsigned stages_ = 0;
};

/// The one tile of each type.
template <class T>
using RunCore = InRuns<std::conditional_t<alignof(T) == 4, FmaCore<T, 64, complex_number<T> ? 32 : 64>,
                                          MmaCore<T, 64, complex_number<T> ? 32 : 64>>>;

}  // namespace heddle::detail::gpu
