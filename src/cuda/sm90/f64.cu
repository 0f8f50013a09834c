// Large FP64 products on the FP64 tensor cores, whose every step is an IEEE fused multiply-add.

#include "cuda/gemm/align.hpp"
#include "cuda/gemm/strip.cuh"
#include "cuda/sm90/pipeline.cuh"

namespace heddle::detail::gpu::sm90 {
namespace {

// A box that is not k-major has this many lines in a row.
constexpr int f64_box_lines = row_bytes / sizeof(double);

__device__ double load_double(SharedAddress from) {
  double value;
  asm volatile("ld.shared.f64 %0, [%1];" : "=d"(value) : "r"(from) : "memory");
  return value;
}

// d (16 by 8) += left (16 by 16) right^T (16 by 8), across a warp.
// NOLINTNEXTLINE(readability-non-const-parameter): the asm writes it.
__device__ __forceinline__ void multiply(double* d, const double (&left)[8], const double (&right)[4]) {
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f64.f64.f64.f64"
      " {%0, %1, %2, %3}, {%4, %5, %6, %7, %8, %9, %10, %11}, {%12, %13, %14, %15}, {%0, %1, %2, %3};"
      : "+d"(d[0]), "+d"(d[1]), "+d"(d[2]), "+d"(d[3])
      : "d"(left[0]), "d"(left[1]), "d"(left[2]), "d"(left[3]), "d"(left[4]), "d"(left[5]), "d"(left[6]), "d"(left[7]),
        "d"(right[0]), "d"(right[1]), "d"(right[2]), "d"(right[3]));
}

// Loads this lane's value from group number `eight` of eight lines, in quarter number `quarter` of the stage's k.
//
// Any assignment of k to lanes works, if A and B agree. This one avoids bank conflicts in both layouts.
template <bool KMajor>
__device__ __forceinline__ double fragment(SharedAddress start, int eight, int quarter) {
  const int line = lane_index() / 4;
  const int t = lane_index() % 4;
  const int l = t % 2 + 2 * (t ^ quarter) + 8 * (t / 2);
  if constexpr (KMajor) {
    return load_double(start + (line * row_bytes + (l / 2 ^ line) * 16 + l % 2 * 8) + eight * 8 * row_bytes);
  } else {
    const int chunk = eight % 2 * 4 + line / 2;
    return load_double(start + (l * row_bytes + (chunk ^ l % 8) * 16 + line % 2 * 8) + eight / 2 * 16 * row_bytes);
  }
}

// Each warp takes half of the tile's rows, in two strips.
template <int Rows>
class F64Consumer {
  static constexpr int warp_rows = Rows / 2;
  static constexpr int strips = 2;
  static constexpr int sum_count = warp_rows / 2;

 public:
  using Output = double;
  struct Extra {};
  using Stages = StageRing<Rows, 12 * pipeline_cols / (Rows + pipeline_cols)>;
  static constexpr int tile_rows = Rows;
  static constexpr int step_stages = 1;
  static constexpr int scratch_bytes = 0;

  static __device__ PanelCoord source(const Extra& /*extra*/, const WorkTile& work, int stage) {
    return {stage * f64_box_lines, work.item, work.item};
  }

  __device__ F64Consumer(const KernelParams<Extra>& params, SharedAddress /*scratch*/) : params_(params) {}

  __device__ __forceinline__ void tile(Stages& ring, const WorkTile& work) const {
    const auto strip = [&](int s) { return Strip<f64>{work.i0 + first_row_, work.j0 + first_col_ + s * strip_cols}; };
    for (int s = 0; s < strips && !params_.call.beta.is(0); ++s)
      strip(s).prefetch(params_.call.c.item(work.output), warp_rows);
    double sums[strips][sum_count] = {};
    if (params_.a.k_major) {
      params_.b.k_major ? sum<true, true>(ring, sums, work.steps) : sum<true, false>(ring, sums, work.steps);
    } else {
      params_.b.k_major ? sum<false, true>(ring, sums, work.steps) : sum<false, false>(ring, sums, work.steps);
    }
    const Epilogue<double> epilogue(params_.call.alpha, params_.call.beta);
#pragma unroll
    for (int s = 0; s < strips; ++s) store_strip(params_.call.c.item(work.output), epilogue, strip(s), sums[s]);
  }

  __device__ void finish() const {}

 private:
  template <bool AKMajor, bool BKMajor>
  __device__ __forceinline__ void sum(Stages& ring, double (&sums)[strips][sum_count], int steps) const {
#pragma unroll 1
    for (int step = 0; step < steps; ++step) {
      const auto stage = ring.take();
      accumulate<AKMajor, BKMajor>(sums, stage.a + first_row_ * row_bytes, stage.b + first_col_ * row_bytes);
      // Without this, the stage can be refilled while its last loads are still in flight.
      fence_proxy_async();
      ring.release(stage);
    }
  }

  template <bool AKMajor, bool BKMajor>
  static __device__ __forceinline__ void accumulate(double (&sums)[strips][sum_count], SharedAddress a,
                                                    SharedAddress b) {
    double left[strips][8];
#pragma unroll
    for (int s = 0; s < strips; ++s) {
#pragma unroll
      for (int e = 0; e < 8; ++e) left[s][e] = fragment<BKMajor>(b, 2 * s + e % 2, e / 2);
    }
#pragma unroll
    for (int eight = 0; eight < warp_rows / 8; ++eight) {
      double right[4];
#pragma unroll
      for (int e = 0; e < 4; ++e) right[e] = fragment<AKMajor>(a, eight, e);
#pragma unroll
      for (int s = 0; s < strips; ++s) multiply(&sums[s][4 * eight], left[s], right);
    }
  }

  const KernelParams<Extra>& params_;
  int first_row_ = warp_index() % 2 * warp_rows;
  int first_col_ = warp_index() / 2 * strips * strip_cols;
};

}  // namespace

void launch_wide_f64(const Matmul& call, const Plan& plan, const Target& target) {
  run_aligned(call, plan, target, [&](const Matmul& product, const Operand& a, const Operand& b) {
    const Index steps = ceil_div(call.k(), f64_box_lines);
    const Layers rows(a, product.batch);
    const Layers cols(b, product.batch);
    if (plan.tile.rows == 128) return launch_pipeline<F64Consumer<128>>(product, plan, steps, rows, cols, {}, target);
    launch_pipeline<F64Consumer<64>>(product, plan, steps, rows, cols, {}, target);
  });
}

}  // namespace heddle::detail::gpu::sm90
