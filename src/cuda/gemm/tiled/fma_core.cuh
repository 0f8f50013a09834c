/// A tile's arithmetic by plain multiply-adds, with each sum taken in the order of k.
#pragma once

#include <utility>

#include "cuda/gemm/tiled/core.cuh"
#include "kernels/number.hpp"

namespace heddle::detail::gpu {

template <class T, int Rows, int Cols, int Threads = warpgroup_threads>
class FmaCore : public CoreDefaults {
  using W = Wide<T>;
  static constexpr int threads_down = std::min(Rows / 4, 16);
  static constexpr int threads_across = Threads / threads_down;
  static constexpr int own_rows = Rows / threads_down;
  static constexpr int own_cols = Cols / threads_across;
  // A warp is a near-square of threads, so that it reads few distinct values.
  static constexpr int lanes_down = std::min(threads_down, 8);

 public:
  using Element = T;
  static constexpr int rows = Rows;
  static constexpr int cols = Cols;
  static constexpr int threads = Threads;
  static constexpr int depth = (Rows > 64 ? 64 : 128) / sizeof(T);
  static constexpr int resident_blocks = Rows * Cols * sizeof(T) >= 32768 ? 2 : 4;
  using PanelA = TiledPanel<T, Rows, depth, true>;
  using PanelB = TiledPanel<T, Cols, depth, true>;

  __device__ explicit FmaCore(bool conjugates_b) : conjugates_b_(conjugates_b) {}

  template <bool AKMajor, bool BKMajor, class Release>
  __device__ __forceinline__ void accumulate(const T* a, const T* b, int k_left, Release release) {
    complex_number<T>&& conjugates_b_ ? add_stage<true>(a, b, k_left) : add_stage<false>(a, b, k_left);
    release();
  }

  template <class F>
  __device__ __forceinline__ void visit(F f) const {
#pragma unroll
    for (int e = 0; e < own_rows * own_cols; ++e) {
      f(line_of<threads_down, own_rows>(down_, e % own_rows), line_of<threads_across, own_cols>(across_, e / own_rows),
        sums_[e / own_rows][e % own_rows]);
    }
  }

 protected:
  /// Adds another's sums, and clears them.
  __device__ __forceinline__ void take_sums_of(FmaCore& other) {
#pragma unroll
    for (int e = 0; e < own_rows * own_cols; ++e) {
      W& total = sums_[e / own_rows][e % own_rows];
      total = total + std::exchange(other.sums_[e / own_rows][e % own_rows], W{});
    }
  }

 private:
  template <bool Conjugates>
  __device__ __forceinline__ void add_stage(const T* a, const T* b, int k_left) {
    constexpr int burst = complex_number<T> ? 4 : 8;
#pragma unroll 1
    for (int left = std::min(k_left, int{depth}); left > 0; left -= burst) {
#pragma unroll
      for (int l = 0; l < burst; ++l, a += PanelA::k_stride, b += PanelB::k_stride) add_products<Conjugates>(a, b);
    }
  }

  template <bool Conjugates>
  __device__ __forceinline__ void add_products(const T* a, const T* b) {
    W left[own_rows];
    W right[own_cols];
    load<threads_down>(left, a, down_);
    load<threads_across>(right, b, across_);
#pragma unroll
    for (int j = 0; j < own_cols; ++j) {
      const W factor = conjugate_if(Conjugates, right[j]);
#pragma unroll
      for (int i = 0; i < own_rows; ++i) sums_[j][i] = multiply_add(left[i], factor, sums_[j][i]);
    }
  }

  template <int Own>
  static constexpr int run = std::min<int>(Own, vector_bytes / sizeof(T));

  // A thread's lines come in runs that one instruction loads.
  template <int Sharers, int Own>
  static __device__ __forceinline__ int line_of(int thread, int e) {
    return (e / run<Own> * Sharers + thread) * run<Own> + e % run<Own>;
  }

  template <int Sharers, int Own>
  static __device__ __forceinline__ void load(W (&to)[Own], const T* lines, int thread) {
    struct alignas(run<Own> * sizeof(T)) Run {
      W items[run<Own>];
    };
#pragma unroll
    for (int e0 = 0; e0 < Own; e0 += run<Own>) {
      const Run loaded = *reinterpret_cast<const Run*>(lines + line_of<Sharers, Own>(thread, e0));
#pragma unroll
      for (int e = 0; e < run<Own>; ++e) to[e0 + e] = loaded.items[e];
    }
  }

  static constexpr int warps_down = threads_down / lanes_down;
  // Two lanes that differ in only one of their two lowest bits can share a shared-memory read.
  int down_ = lane_index() / 2 % lanes_down + thread_index() / warp_threads % warps_down * lanes_down;
  int across_ = lane_index() % 2 + lane_index() / 2 / lanes_down * 2 +
                thread_index() / warp_threads / warps_down * (warp_threads / lanes_down);
  bool conjugates_b_;
  W sums_[own_cols][own_rows] = {};
};

}  // namespace heddle::detail::gpu
