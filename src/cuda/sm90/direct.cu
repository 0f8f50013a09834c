// Products in the types that wgmma has: f16, bf16 and TF32 summed in FP32, and i8 summed in INT32.

#include "cuda/sm90/align.hpp"
#include "cuda/sm90/pipeline.cuh"
#include "cuda/sm90/slices.hpp"
#include "cuda/sm90/strip.cuh"
#include "cuda/workspace.hpp"

namespace heddle::detail::cuda::sm90 {
namespace {

struct DirectExtra {
  CUtensorMap c;
  bool has_map;  // False unless C is a general 16-bit matrix that TMA can address.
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

template <class T, class Out, int Rows>
class DirectConsumer {
  static constexpr int sum_count = Rows / 2;

  // A warp's strip of 16-bit values leaves through its two buffers, a box at a time.
  static constexpr int box_rows = row_bytes / 2;
  static constexpr int box_bytes = strip_cols * row_bytes;
  static constexpr int box_pairs = box_rows / 4;
  static constexpr int buffers = std::min(2, Rows / box_rows);

 public:
  using Output = Out;
  using Extra = DirectExtra;
  using Stages = Ring<Rows, 12 * pipeline_cols / (Rows + pipeline_cols)>;
  static constexpr int tile_rows = Rows;
  static constexpr int scratch_bytes = half_number<Out> ? consumer_warps * buffers * box_bytes : 0;

  static __device__ Source source(const Extra& /*extra*/, const Unit& unit, int step) {
    return {step * int{row_bytes / sizeof(T)}, unit.item, unit.item};
  }

  __device__ DirectConsumer(const Job<Extra>& job, SharedAddress scratch)
      : job_(job), blend_(job.call.alpha, job.call.beta), buffers_(scratch + warp_ * buffers * box_bytes) {}

  __device__ __forceinline__ void tile(Stages& ring, const Unit& unit) {
    Wide<Out> sums[sum_count];
    const auto meanwhile = [&] { send_held_boxes(); };
    if (!half_number<T> || (job_.a.k_major && job_.b.k_major)) {
      sum_steps<T>(ring, sums, unit.steps, false, meanwhile);
    } else if constexpr (half_number<T>) {
      if (job_.a.k_major) {
        sum_steps<T, true, false>(ring, sums, unit.steps, false, meanwhile);
      } else if (job_.b.k_major) {
        sum_steps<T, false, true>(ring, sums, unit.steps, false, meanwhile);
      } else {
        sum_steps<T, false, false>(ring, sums, unit.steps, false, meanwhile);
      }
    }

    const Strip<Out> strip{unit.i0, unit.j0 + warp_ * strip_cols};
    if constexpr (half_number<Out>) {
      if (job_.extra.has_map && !blend_.reads_output()) return hold(sums, {strip.i0, strip.j0, unit.output});
      hold({}, {-1, 0, 0});  // This frees its registers.
    }
    if (strip.j0 < job_.call.n()) store_strip(job_.call.c.item(unit.output), blend_, strip, sums);
  }

  __device__ void finish() {
    send_held_boxes();
    wait_for_box_stores<0>();
  }

 private:
  // A finished strip waits in registers, and is sent while the tensor cores start on the next tile.
  __device__ __forceinline__ void hold(const float (&sums)[sum_count], Corner place) {
#pragma unroll
    for (int p = 0; p < sum_count / 2; ++p) {
      held_[p] = place.x < 0 ? 0 : pair_of<T>(blend_.alpha * sums[2 * p], blend_.alpha * sums[2 * p + 1]);
    }
    held_at_ = place;
  }

  __device__ __forceinline__ void send_held_boxes() {
    if (!half_number<Out> || held_at_.x < 0) return;
    const int lane = lane_index();
#pragma unroll
    for (int box = 0; box < Rows / box_rows; ++box) {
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
      if (lane == 0) store_box(job_.extra.c, {held_at_.x + box * box_rows, held_at_.y, held_at_.layer}, buffer);
    }
    held_at_.x = -1;
  }

  int warp_ = warp_index();
  const Job<Extra>& job_;
  Blend<Out> blend_;
  SharedAddress buffers_;
  std::uint32_t held_[sum_count / 2] = {};
  Corner held_at_{-1, 0, 0};
};

void launch_product(const Matmul& call, const Plan& plan, const Feed& a, const Feed& b, const Target& target) {
  // TMA writes whole vectors, so a column must end on one.
  const bool has_map = size_of(call.c.type) == 2 && call.c.is_plain() && suits_tma(call.c, call.batch) && call.m() % 8 == 0;
  const DirectExtra extra{has_map ? tensor_map(call.c, call.batch, strip_cols) : CUtensorMap{}, has_map};
  const Index steps = ceil_div(call.k() * size_of(call.a.type), row_bytes);
  with_product_types(call.a.type, call.c.type, [&]<class T, class Out>(T, Out) {
    if constexpr (half_number<T> || std::is_same_v<T, i8> || std::is_same_v<T, f32>) {
      auto* start = launch_pipeline<DirectConsumer<T, Out, 128>>;
      if (plan.tile.rows == 256) start = launch_pipeline<DirectConsumer<T, Out, 256>>;
      if (plan.tile.rows == 64) start = launch_pipeline<DirectConsumer<T, Out, 64>>;
      start(call, plan, steps, a, b, extra, target, {});
    }
  });
}

}  // namespace

void launch_direct(const Matmul& call, const Plan& plan, const Target& target) {
  const auto bytes_for = [&](const Matmul& block) { return Aligned(block).bytes() + Slices(block, plan.slices).bytes(); };
  run_in_blocks(call, target, bytes_for, [&](const Matmul& block, std::byte* workspace) {
    const Aligned aligned(block, workspace);
    aligned.copy(target);
    const auto feed = [&](const Operand& x) { return Feed(x, x.batch_stride != 0 ? block.batch : 1); };
    Slices(block, plan.slices, workspace + aligned.bytes()).run(target, [&](const Matmul& product) {
      launch_product(product, plan, feed(aligned.a()), feed(aligned.b()), target);
    });
  });
}

}  // namespace heddle::detail::cuda::sm90
