// FP32 products from three FP16 products: pack, multiply under the guard, then repair what the guard refused.
// kernels/split.hpp has the arithmetic.

#include <utility>

#include "cuda/kernels.hpp"
#include "cuda/sm90/pipeline.cuh"
#include "cuda/sm90/split_steps.hpp"
#include "cuda/sm90/strip.cuh"
#include "cuda/sm90/wgmma.cuh"
#include "cuda/workspace.hpp"

namespace heddle::detail::cuda::sm90 {
namespace {

constexpr int tile_edge = 128;
constexpr int cluster_blocks = 2;

struct SplitExtra {
  const split::Line* rows;
  const split::Line* cols;
  split::Guard guard;
  Refusals refusals;
};

// Takes the guard's second look at the sums in `doubted`. Records those that it refuses, and returns them.
__device__ __forceinline__ std::uint64_t refuse(const Matmul& call, const SplitExtra& extra, Strip strip,
                                                std::uint64_t doubted) {
  std::uint64_t refused = 0;
  for (; doubted != 0; doubted &= doubted - 1) {
    const int e = __ffsll(static_cast<long long>(doubted)) - 1;
    const int i = strip.row(e);
    const int j = strip.col(e);
    if (i >= call.m() || j >= call.n() || !call.c.band.holds(i, j)) continue;
    if (split::Guard::lost_nothing(extra.rows[i], call.b.transposed(), j) &&
        split::Guard::lost_nothing(extra.cols[j], call.a, i)) {
      continue;
    }
    refused |= std::uint64_t{1} << e;
    atomicOr(extra.refusals.of_tile(TileGrid(call).tile_of(i, j)) + j % general_tile_edge,
             1ULL << i % general_tile_edge);
  }
  if (refused != 0) *extra.refusals.any = 1;
  return refused;
}

// Tiles are 128 by 128. Each warpgroup takes 64 of the columns.
class SplitConsumer {
  static constexpr int sum_count = tile_edge / 2;
  static constexpr int run_stages = split_run / split_group;
  static constexpr int low = split_group / wgmma_depth;  // A stage's first slice of low halves.

 public:
  using Output = float;
  using Extra = SplitExtra;
  using Stages = Ring<Panel<f16, tile_edge, true>, Panel<f16, tile_edge, true>, 7, cluster_blocks>;
  static constexpr int scratch_bytes = 0;

  __device__ SplitConsumer(const Matmul& call, const Extra& extra, SharedAddress /*scratch*/)
      : call_(call), extra_(extra) {}

  __device__ __forceinline__ void tile(Stages& ring, int steps, int i0, int j0) const {
    float sums[sum_count] = {};
    float run[sum_count];
    for (int step = 0; step < steps; step += run_stages) {
      sum_run(ring, run);
      // Tensor cores round toward zero, so a long sum inside them would drift. These adds round to nearest.
#pragma unroll
      for (int e = 0; e < sum_count; ++e) sums[e] += run[e];
    }
    const Strip strip{i0, j0 + warp_ * strip_cols};
    const std::uint64_t doubted = unscale(sums, strip);
    const std::uint64_t refused = refuse(call_, extra_, strip, doubted);
    store_strip(call_.c, Blend<float>(call_.alpha, call_.beta), strip, sums, refused);
  }

  __device__ void finish() const {}

 private:
  __device__ __forceinline__ void sum_run(Stages& ring, float (&run)[sum_count]) const {
    const Stages::Stage stages[run_stages] = {ring.take(), ring.take()};
    const auto multiply = [&](int part, int a_half, int b_half, bool add) {
      const Stages::Stage& stage = stages[part / low];
      start_product<f16, true, true>(run, describe<true>(stage.b + warp_ / 4 * 64 * row_bytes, b_half + part % low),
                                     describe<true>(stage.a, a_half + part % low), add);
    };
    constexpr int parts = split_run / wgmma_depth;
    begin_products();
    // The small products go first, where truncation costs least.
#pragma unroll
    for (int part = 0; part < parts; ++part) {
      multiply(part, low, 0, part > 0);
      multiply(part, 0, low, true);
    }
#pragma unroll
    for (int part = 0; part < parts; ++part) multiply(part, 0, 0, true);
    commit_products();
    wait_for_products<0>();
    pin(run);
#pragma unroll
    for (const Stages::Stage& stage : stages) stage.release();
  }

  // Undoes the lines' scales, and returns a bit for each sum too small to cover their loss.
  __device__ __forceinline__ std::uint64_t unscale(float (&sums)[sum_count], const Strip& strip) const {
    struct Terms {
      int shift;
      float demand;
    };
    const auto terms_of = [&](const split::Line& line) {
      const uint2 head = __ldg(reinterpret_cast<const uint2*>(&line));
      return Terms{split::shift_for(head.x), extra_.guard.demand(head.x, head.y)};
    };
    const Terms cols[2] = {terms_of(extra_.cols[strip.col(0)]), terms_of(extra_.cols[strip.col(2)])};
    std::uint64_t doubted = 0;
#pragma unroll
    for (int e = 0; e < sum_count; ++e) {
      const Terms row = terms_of(extra_.rows[strip.row(e)]);
      const Terms col = cols[e / 2 % 2];
      if (!split::Guard::covers(sums[e], row.demand, col.demand)) doubted |= std::uint64_t{1} << e;
      sums[e] = split::scaled(sums[e], -row.shift - col.shift);
    }
    return doubted;
  }

  const Matmul& call_;
  const Extra& extra_;
  int warp_ = warp_index();
};

// Offsets into the workspace. What comes before packed_a starts zeroed.
struct Layout {
  explicit Layout(const Matmul& call) : packed_cols(2 * round_up(call.k(), split_run)) {
    const auto take = [&](Index count, Index size) {
      return std::exchange(bytes, round_up(bytes + count * size, workspace_alignment));
    };
    any = take(1, sizeof(*Refusals::any));
    bits = take(TileGrid(call).count * general_tile_edge, sizeof(*Refusals::bits));
    rows = take(round_up(call.m(), tile_edge), sizeof(split::Line));
    cols = take(round_up(call.n(), Index{tile_edge} * cluster_blocks), sizeof(split::Line));
    packed_a = take(call.m() * packed_cols, sizeof(f16));
    packed_b = take(call.n() * packed_cols, sizeof(f16));
  }

  Index packed_cols;
  Index bytes = 0;
  Index any, bits, rows, cols, packed_a, packed_b;
};

void run_block(const Matmul& call, std::byte* workspace, const Target& target) {
  const Layout layout(call);
  const auto operand = [&](const Operand& source, Index packed, Index lines) {
    return SplitOperand{source,
                        {workspace + packed, Type::f16, false, source.rows, layout.packed_cols, layout.packed_cols, 1},
                        reinterpret_cast<split::Line*>(workspace + lines)};
  };
  const SplitOperand a = operand(call.a, layout.packed_a, layout.rows);
  const SplitOperand b = operand(call.b.transposed(), layout.packed_b, layout.cols);
  const Refusals refusals{reinterpret_cast<std::uint32_t*>(workspace + layout.any),
                          reinterpret_cast<unsigned long long*>(workspace + layout.bits)};

  check(cudaMemsetAsync(workspace, 0, layout.packed_a, target.stream), "clearing workspace");
  pack_split(a, b, call.alpha, target);
  launch_pipeline<SplitConsumer>(call, a.packed, b.packed, {a.lines, b.lines, split::Guard(call.k()), refusals},
                                 target);
  repair_refusals(call, refusals, target);
}

}  // namespace

void launch_split(const Matmul& call, const Target& target) {
  run_in_blocks(
      call, target, [](const Matmul& block) { return Layout(block).bytes; },
      [&](const Matmul& block, std::byte* workspace) { run_block(block, workspace, target); });
}

}  // namespace heddle::detail::cuda::sm90
