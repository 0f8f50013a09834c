// The split's three FP16 products on Hopper's pipeline.

#include "cuda/emulation/split_epilogue.cuh"
#include "cuda/sm90/held_strip.cuh"
#include "cuda/sm90/pipeline.cuh"

namespace heddle::detail::gpu::sm90 {
namespace {

// Its tiles take `Lines` packed lines of A.
template <class T, int Lines>
class SplitConsumer {
  static constexpr int sum_count = Lines / 2;
  static constexpr int parts = complex_number<T> ? 2 : 1;
  static constexpr int run_stages = split_run / split_group;

 public:
  using Output = T;
  using Extra = SplitArguments;
  using Stages = StageRing<Lines, 14 * pipeline_cols / (Lines + pipeline_cols)>;
  static constexpr int tile_rows = Lines / parts;
  static constexpr int step_stages = run_stages;
  static constexpr int scratch_bytes = 0;

  static __device__ PanelCoord source(const Extra& /*extra*/, const WorkTile& /*work*/, int stage) {
    return {stage * 2 * split_group, 0, 0};
  }

  __device__ SplitConsumer(const KernelParams<Extra>& params, SharedAddress /*scratch*/)
      : call_(params.call), extra_(params.extra), epilogue_(call_.alpha, call_.beta) {}

  __device__ __forceinline__ void tile(Stages& ring, const WorkTile& work) {
    const Strip<T> strip{work.i0, work.j0 + warp_ * strip_cols};
    if (epilogue_.reads_output()) strip.prefetch(call_.c, tile_rows);
    float sums[sum_count] = {};
    float run[sum_count];
    StripVerdict<T, sum_count / parts> verdict;
#pragma unroll 1
    for (int steps_left = work.steps; steps_left > 0; --steps_left) {
      sum_run(ring, run, [&] {
        if (steps_left == 1) verdict.load(call_, extra_, strip);
        held_.store(steps_left == 1);
        if (steps_left == 1) held_.prepare(call_.c.item(work.output), strip, epilogue_.reads_output());
      });
      // Tensor cores round toward zero, so a long sum inside them would drift. These adds round to nearest.
#pragma unroll
      for (int e = 0; e < sum_count; ++e) sums[e] += run[e];
    }
    T elements[sum_count / parts];
    const std::uint64_t refused = verdict.judge(call_, extra_, strip, sums, elements);
    if (held_.try_take(epilogue_, elements, refused)) return;
    store_strip(call_.c.item(work.output), epilogue_, strip, elements, refused);
    // That may use its registers.
    held_ = {};
  }

  __device__ void finish() { held_.store(true); }

 private:
  // Calls meanwhile() as the tensor cores work.
  template <class F>
  __device__ __forceinline__ void sum_run(Stages& ring, float (&run)[sum_count], F meanwhile) const {
    const typename Stages::Stage stages[run_stages] = {ring.take(), ring.take()};
    // Multiplies two chunks of A, which lie `apart`, by two of B.
    const auto multiply = [&](int stage, int a_chunk, int b_chunk, int apart, bool add) {
      const auto chunks_at = [&](SharedAddress panel, int chunk) {
        return chunk_descriptor(panel, chunk * row_bytes, apart * row_bytes, chunk_edge * row_bytes);
      };
      wgmma<f16, true, true>(run, chunks_at(stages[stage].b + warp_ / 4 * box_lines * row_bytes, b_chunk),
                             chunks_at(stages[stage].a, a_chunk), add);
    };
    wgmma_fence();
    // The small products go first, where truncation costs least. The order of terms within an instruction has no
    // effect, so with low high and high low in each, exchanging A and B changes no bit.
#pragma unroll
    for (int chunk = 0; chunk < run_stages * half_chunks; ++chunk)
      multiply(chunk / half_chunks, chunk % half_chunks, chunk % half_chunks, half_chunks, chunk > 0);
#pragma unroll
    for (int chunk = 0; chunk < run_stages * half_chunks; chunk += 2)
      multiply(chunk / half_chunks, half_chunks + chunk % half_chunks, chunk % half_chunks, 1, true);
    wgmma_commit();
    meanwhile();
    wgmma_wait<0>();
    fence_operands(run);
#pragma unroll
    for (const typename Stages::Stage& stage : stages) ring.release(stage);
  }

  const Matmul& call_;
  const Extra& extra_;
  Epilogue<T> epilogue_;
  int warp_ = warp_index();
  HeldStrip<T, sum_count / parts> held_;
};

void multiply_halves(const Matmul& product, const SplitJob& job, const Plan& plan, const Target& target) {
  const auto& [a, b] = job.operands;
  auto* multiply =
      plan.tile.rows == 128 ? launch_pipeline<SplitConsumer<f32, 128>> : launch_pipeline<SplitConsumer<f32, 64>>;
  if (is_complex(product.a.type)) multiply = launch_pipeline<SplitConsumer<Complex<float>, 128>>;
  multiply(product, plan, a.runs, {a.packed, 1}, {b.packed, 1}, {a.scales, b.scales, job.refusals}, target,
           job.refusals.accepted);
}

}  // namespace

void launch_split(const Matmul& call, const Plan& plan, const Target& target) {
  run_split(call, plan, target, multiply_halves, repair_tiles);
}

}  // namespace heddle::detail::gpu::sm90
