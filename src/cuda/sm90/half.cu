// f16 and bf16 products, summed in FP32 by wgmma.

#include "cuda/kernels.hpp"
#include "cuda/sm90/align.hpp"
#include "cuda/sm90/pipeline.cuh"
#include "cuda/sm90/strip.cuh"
#include "cuda/sm90/wgmma.cuh"

namespace heddle::detail::cuda::sm90 {
namespace {

struct HalfExtra {
  CUtensorMap c;
  bool has_map;  // False if TMA cannot address C.
};

template <class T>
__device__ std::uint32_t pair_of(float first, float second) {
  std::uint32_t pair;
  if constexpr (std::is_same_v<T, f16>) {
    asm("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(first), "f"(second));
  } else {
    asm("cvt.rn.bf16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(first), "f"(second));
  }
  return pair;
}

// Tiles are 256 by 128. Each warpgroup takes 64 of the columns.
template <class T, class Out, bool AKMajor, bool BKMajor>
class HalfConsumer {
  static constexpr int tile_rows = 256;
  static constexpr int sum_count = tile_rows / 2;

  // A warp's strip leaves through its two buffers, in four boxes.
  static constexpr int box_rows = row_bytes / sizeof(T);
  static constexpr int box_bytes = strip_cols * row_bytes;
  static constexpr int box_pairs = box_rows / 4;
  static constexpr int buffers = 2;

 public:
  using Output = Out;
  using Extra = HalfExtra;
  using Stages = Ring<Panel<T, tile_rows, AKMajor>, Panel<T, 128, BKMajor>, 4, 2>;
  static constexpr int scratch_bytes = consumer_warps * buffers * box_bytes;

  __device__ HalfConsumer(const Matmul& call, const Extra& extra, SharedAddress scratch)
      : c_(call.c), extra_(extra), blend_(call.alpha, call.beta), buffers_(scratch + warp_ * buffers * box_bytes) {}

  __device__ __forceinline__ void tile(Stages& ring, int steps, int i0, int j0) {
    float sums[sum_count];
    typename Stages::Stage previous = start_step(ring, sums, false);
    send_held_boxes();
    for (int step = 1; step < steps; ++step) {
      const auto stage = start_step(ring, sums, true);
      wait_for_products<1>();
      previous.release();
      previous = stage;
    }
    wait_for_products<0>();
    previous.release();
    pin(sums);

    const Strip strip{i0, j0 + warp_ * strip_cols};
    if (!extra_.has_map || blend_.reads_output() || !strip.lies_within(c_, sum_count)) {
      return store_strip(c_, blend_, strip, sums);
    }
#pragma unroll
    for (int p = 0; p < sum_count / 2; ++p) {
      held_[p] = pair_of<T>(blend_.alpha * sums[2 * p], blend_.alpha * sums[2 * p + 1]);
    }
    held_strip_ = strip;
  }

  __device__ void finish() {
    send_held_boxes();
    wait_for_box_stores<0>();
  }

 private:
  __device__ __forceinline__ typename Stages::Stage start_step(Stages& ring, float (&sums)[sum_count], bool add) const {
    const auto stage = ring.take();
    const SharedAddress own_b = stage.b + warp_ / 4 * 64 * row_bytes;
    begin_products();
#pragma unroll
    for (int slice = 0; slice < Stages::PanelA::depth / wgmma_depth; ++slice) {
      start_product<T, BKMajor, AKMajor>(sums, describe<BKMajor>(own_b, slice), describe<AKMajor>(stage.a, slice),
                                         add || slice > 0);
    }
    commit_products();
    return stage;
  }

  // A finished strip waits in registers, and is sent while the tensor cores start on the next tile.
  __device__ __forceinline__ void send_held_boxes() {
    if (held_strip_.i0 < 0) return;
    const int lane = lane_index();
#pragma unroll
    for (int box = 0; box < tile_rows / box_rows; ++box) {
      const SharedAddress buffer = buffers_ + box % buffers * box_bytes;
      if (lane == 0) wait_for_box_stores<buffers - 1>();
      __syncwarp();
#pragma unroll
      for (int p = 0; p < box_pairs; p += 4) {
        const int chunk = p / 2 + lane / 16;
        store_matrices(buffer + lane % 16 * row_bytes + (chunk ^ lane % 8) * 16, &held_[box * box_pairs + p]);
      }
      fence_for_copy_engine();
      __syncwarp();
      if (lane == 0) store_box(extra_.c, held_strip_.i0 + box * box_rows, held_strip_.j0, buffer);
    }
    held_strip_.i0 = -1;
  }

  int warp_ = warp_index();
  const Operand& c_;
  const Extra& extra_;
  Blend<Out> blend_;
  SharedAddress buffers_;
  std::uint32_t held_[sum_count / 2] = {};
  Strip held_strip_{-1, 0};
};

template <class T, class Out>
void launch_typed(const Matmul& call, const Target& target) {
  run_aligned(call, target, [&](const Matmul& block, const Operand& a, const Operand& b, auto a_k, auto b_k) {
    const HalfExtra extra =
        half_number<Out> && suits_tma(block.c) ? HalfExtra{tensor_map(block.c, strip_cols), true} : HalfExtra{};
    launch_pipeline<HalfConsumer<T, Out, a_k(), b_k()>>(block, a, b, extra, target);
  });
}

}  // namespace

void launch_half(const Matmul& call, const Target& target) {
  with_product_types(call.a.type, call.c.type, [&]<class T, class Out>(T, Out) {
    if constexpr (half_number<T>) launch_typed<T, Out>(call, target);
  });
}

}  // namespace heddle::detail::cuda::sm90
