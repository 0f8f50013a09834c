/// A tile's FP32 arithmetic from three TF32 products by warpgroup instructions.
///
/// While the tensor cores work on one stage, the consumers split the next: A's panel into shared memory, which they
/// share, and B's into their own registers. Every eight values of k of a complex line are four real parts, and then
/// their imaginary parts. A column of B stands as (re, -im) for the real part of the result, and as (im, re) for the
/// imaginary.
///
/// A split panel is its low parts and then its high parts. Each is a run of chunks, with four values of every line.
#pragma once

#include "cuda/gemm/tiled/core.cuh"
#include "cuda/sm90/tiled/tf32_pair.cuh"
#include "cuda/sm90/tiled/witnesses.cuh"
#include "cuda/sm90/wgmma.cuh"

namespace heddle::detail::gpu::sm90 {

template <class T, int Rows, int Cols>
class WgmmaCore : public CoreDefaults {
  static constexpr int parts = complex_number<T> ? 2 : 1;
  static constexpr int warp_cols = 16 / parts;
  static constexpr int k_blocks = row_bytes / wgmma_bytes;
  static constexpr int panel_bytes = Rows * row_bytes;
  static constexpr int chunk_bytes = Rows * vector_bytes;
  static constexpr int count = Rows / 2;
  // The lines of B that a thread splits values of.
  static constexpr int own_cols = 2 / parts;
  using Witnesses = TileWitnesses<T, Rows, Cols>;

 public:
  using Element = T;
  static constexpr int rows = Rows;
  static constexpr int cols = Cols;
  static constexpr int depth = row_bytes / sizeof(T);
  static constexpr int threads = Cols / warp_cols * warp_threads;
  static constexpr int resident_blocks = Rows == 64 && threads == warpgroup_threads ? 2 : 1;
  /// Room for the witnesses, and for two split panels.
  static constexpr int scratch_bytes =
      swizzle_period + 4 * panel_bytes + round_up(sizeof(typename Witnesses::Shared), row_bytes);
  using PanelA = TiledPanel<T, Rows, depth, false>;
  using PanelB = TiledPanel<T, Cols, depth, false>;

  static constexpr int stages_of(int /*bytes*/) { return Rows == 64 && resident_blocks == 1 ? 4 : 3; }

  __device__ explicit WgmmaCore(bool conjugates_b) : conjugates_b_(conjugates_b) {}

  __device__ void start(int rows_left, int cols_left) { witnesses_.start(rows_left, cols_left); }

  template <bool AKMajor, bool BKMajor, class Release>
  __device__ __forceinline__ void accumulate(const T* a, const T* b, int /*k_left*/, Release release) {
    const SharedAddress lows = panels_ + (buffer_ ^= 1) * 2 * panel_bytes;
    if (witnesses_.wants_stage()) witnesses_.template sample<threads, PanelA, AKMajor, PanelB, BKMajor>(a, b);
    // The tensor cores keep shared memory busy, so the loads of each panel start before the first is awaited.
    Four fours[fours_each];
    constexpr int per_k_block = 4 / parts / parts;
    T values[k_blocks][per_k_block];
    load_fours<AKMajor>(fours, a);
    split_fours(fours, lows);
    load_fragments<BKMajor>(values, b);
    release();
#pragma unroll
    for (int e = 0; e < k_blocks * per_k_block; ++e)
      b_traits_[e % own_cols].add(values[e / per_k_block][e % per_k_block]);
    fence_proxy_async();
    finish();
    split_fragments(values);
    named_barrier_sync<threads>();
    start_run(lows);
  }

  /// Tensor cores round toward zero, so each stage's sum starts from 0, and joins the total by a rounded add.
  __device__ __forceinline__ void finish() {
    wgmma_wait<0>();
    fence_operands(run_);
#pragma unroll
    for (int e = 0; e < count; ++e) sums_[e] += run_[e];
  }

  template <class F>
  __device__ __forceinline__ void visit(F f) const {
#pragma unroll
    for (int e = 0; e < count; ++e) {
      const int i = lane_index() % 4 * 2 + (e / 4 * 8 + e % 2);
      if constexpr (!complex_number<T>) {
        f(i, col_ + e / 2 % 2 * 8, sums_[e]);
      } else if (e % 4 < 2) {
        f(i, col_, T{sums_[e], sums_[e + 2]});
      }
    }
  }

  [[nodiscard]] __device__ __forceinline__ bool may_refuse() const {
    float largest = 0;  // NOLINT(misc-const-correctness): the asm writes it.
                        // This maximum keeps a NaN.
#pragma unroll
    for (const float sum : sums_) asm("max.NaN.f32 %0, %0, %1;" : "+f"(largest) : "f"(std::fabs(sum)));
    float row_level = INFINITY;
    float col_level = INFINITY;
    visit([&](int i, int j, T /*sum*/) {
      row_level = fminf(row_level, Witnesses::level_of(i));
      col_level = fminf(col_level, Witnesses::level_of(Rows + j));
    });
    return !witnesses_.is_dense() || a_traits_.met_tiny() || b_traits_[0].met_tiny() ||
           b_traits_[own_cols - 1].met_tiny() ||
           !witness::show_in(witness::least_weight(row_level, col_level), largest);
  }

  [[nodiscard]] __device__ __forceinline__ std::uint64_t refusals() const {
    witnesses_.add_traits(own_line(), a_traits_.traits());
#pragma unroll
    for (int e = 0; e < own_cols; ++e) witnesses_.add_traits(Rows + col_ + 8 * e, b_traits_[e].traits());
    named_barrier_sync<threads>();
    std::uint64_t refused = 0;
#pragma unroll 1
    for (int e = 0; e < count / parts; ++e) {
      const int i = lane_index() % 4 * 2 + e / (2 * own_cols) * 8 + e % 2;
      if (!witnesses_.accept(i, col_ + e / 2 % own_cols * 8)) refused |= std::uint64_t{1} << e;
    }
    int e = 0;
    visit([&](int i, int j, T sum) { refused |= std::uint64_t{!witnesses_.show_in(i, j, sum)} << e++; });
    return refused;
  }

 private:
  // A thread takes four values of k of one line of A at a time.
  struct alignas(vector_bytes) Four {
    T items[4];
  };
  static constexpr int fours_each = depth / 4 * Rows / threads;
  static __device__ __forceinline__ int own_line() { return static_cast<int>(threadIdx.x % Rows); }
  static __device__ __forceinline__ int own_four(int pass) {
    return static_cast<int>(threadIdx.x / Rows) + pass * (threads / Rows);
  }

  template <bool KMajor>
  static __device__ __forceinline__ void load_fours(Four (&fours)[fours_each], const T* panel) {
#pragma unroll
    for (int pass = 0; pass < fours_each; ++pass) {
      if constexpr (KMajor) {
        PanelA::load_run(fours[pass].items, panel, own_line(), 4 * own_four(pass));
      } else {
#pragma unroll
        for (int e = 0; e < 4; ++e)
          fours[pass].items[e] = panel[own_line() + (4 * own_four(pass) + e) * PanelA::k_stride];
      }
    }
  }

  __device__ __forceinline__ void split_fours(const Four (&fours)[fours_each], SharedAddress lows) {
#pragma unroll
    for (int pass = 0; pass < fours_each; ++pass) {
#pragma unroll
      for (const T& x : fours[pass].items) a_traits_.add(x);
#pragma unroll
      for (int part = 0; part < parts; ++part) {
        Tf32Pair p[4];
#pragma unroll
        for (int e = 0; e < 4; ++e) p[e] = tf32_pair_of(part_of(fours[pass].items[e], part));
        const SharedAddress to = lows + (parts * own_four(pass) + part) * chunk_bytes + own_line() * vector_bytes;
        in_shared<float4>(to) = {p[0].low, p[1].low, p[2].low, p[3].low};
        in_shared<float4>(to + panel_bytes) = {p[0].high, p[1].high, p[2].high, p[3].high};
      }
    }
  }

  template <bool KMajor, int Count>
  __device__ __forceinline__ void load_fragments(T (&values)[k_blocks][Count], const T* panel) const {
    const int first =
        KMajor ? PanelB::k_major_offset(col_, lane_index() % 4) : col_ + lane_index() % 4 * PanelB::k_stride;
#pragma unroll
    for (int e = 0; e < k_blocks * Count; ++e) {
      const int line = complex_number<T> ? 0 : e % 2 * 8;
      const int k = complex_number<T> ? 4 * e : e / 2 * 4;
      values[e / Count][e % Count] =
          panel[KMajor ? (first ^ k) + line * PanelB::line_stride : first + line + k * PanelB::k_stride];
    }
  }

  template <int Count>
  __device__ __forceinline__ void split_fragments(const T (&values)[k_blocks][Count]) {
    const auto set = [&](int k_block, int e, Tf32Pair x) {
      float(&crossed)[4] = crossed_[2 * k_block + e / 2];
      high_[k_block][e] = crossed[e % 2] = x.high;
      crossed[2 + e % 2] = x.low;
    };
#pragma unroll
    for (int k_block = 0; k_block < k_blocks; ++k_block) {
      if constexpr (complex_number<T>) {
        const Tf32Pair re = tf32_pair_of(values[k_block][0].re);
        const Tf32Pair im = tf32_pair_of(conjugates_b_ ? -values[k_block][0].im : values[k_block][0].im);
        set(k_block, 0, re), set(k_block, 1, im), set(k_block, 2, {-im.high, -im.low}), set(k_block, 3, re);
      } else {
#pragma unroll
        for (int e = 0; e < 4; ++e) set(k_block, e, tf32_pair_of(values[k_block][e]));
      }
      fence_operands(high_[k_block]);
      fence_operands(crossed_[2 * k_block]);
      fence_operands(crossed_[2 * k_block + 1]);
    }
  }

  __device__ __forceinline__ void start_run(SharedAddress lows) {
    constexpr int eight_lines = 8 * vector_bytes;
    wgmma_fence();
    // The small products go first, where truncation costs least. The order of terms within an instruction has no
    // effect, so with low high and high low in each, exchanging A and B changes no bit.
#pragma unroll
    for (int chunk = 0; chunk < 2 * k_blocks; ++chunk) {
      wgmma_tf32(run_, crossed_[chunk], chunk_descriptor(lows, chunk * chunk_bytes, panel_bytes, eight_lines),
                 chunk > 0);
    }
#pragma unroll
    for (int k_block = 0; k_block < k_blocks; ++k_block) {
      wgmma_tf32(run_, high_[k_block],
                 chunk_descriptor(lows, panel_bytes + 2 * k_block * chunk_bytes, chunk_bytes, eight_lines), true);
    }
    wgmma_commit();
  }

  SharedAddress panels_ = on_swizzle_period(shared_address(dynamic_shared()) + sizeof(typename Witnesses::Shared));
  int buffer_ = 0;
  int col_ = thread_index() / warp_threads * warp_cols + lane_index() / 4;
  bool conjugates_b_;
  Witnesses witnesses_;
  LineTraits<T> a_traits_;
  LineTraits<T> b_traits_[own_cols];
  float high_[k_blocks][4];
  float crossed_[2 * k_blocks][4];  // For each chunk: the high parts of two lines, and then their low parts.
  float run_[count] = {};
  float sums_[count] = {};
};

}  // namespace heddle::detail::gpu::sm90
