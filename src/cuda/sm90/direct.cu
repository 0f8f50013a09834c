// Products in the types that wgmma has: f16, bf16 and TF32 summed in FP32, and i8 summed in INT32.

#include "cuda/kernels.hpp"
#include "cuda/sm90/align.hpp"
#include "cuda/sm90/boxes.cuh"
#include "cuda/sm90/cluster_sum.cuh"
#include "cuda/sm90/pipeline.cuh"
#include "cuda/sm90/strip.cuh"

namespace heddle::detail::cuda::sm90 {
namespace {

template <class T, class Out, int Rows>
class DirectConsumer {
  static constexpr int sum_count = Rows / 2;
  static constexpr bool may_add_slices = Rows <= 128;

 public:
  using Output = Out;
  using Extra = BoxMap;
  using Stages = Ring<Rows, 12 * pipeline_cols / (Rows + pipeline_cols)>;
  static constexpr int tile_rows = Rows;
  static constexpr int step_stages = 1;
  static constexpr int scratch_bytes = BoxSender<Out, Rows>::scratch_bytes;

  static __device__ Source source(const Extra& /*extra*/, const Unit& unit, int step) {
    return {step * int{row_bytes / sizeof(T)}, unit.item, unit.item};
  }

  __device__ DirectConsumer(const Job<Extra>& job, SharedAddress scratch)
      : job_(job), sender_(job.call, job.extra, scratch) {}

  __device__ __forceinline__ void tile(Stages& ring, const Unit& unit) {
    Wide<Out> sums[sum_count];
    const Strip<Out> strip{unit.i0, unit.j0 + warp_index() * strip_cols};
    const int slices = may_add_slices ? job_.cluster_slices : 1;
    const Corner place{strip.i0, strip.j0, unit.output};
    const bool is_own = warp_index() % slices == static_cast<int>(blockIdx.x) % slices;
    if (is_own && !job_.call.beta.is(0)) strip.prefetch(job_.call.c.item(unit.output), Rows);
    sum_steps<T>(
        ring, sums, unit.steps, false, {job_.a.k_major, job_.b.k_major}, [&] { sender_.flush(); },
        [&] {
          if (is_own) sender_.prepare(place);
        });
    if (slices > 1) add_slices(sums, ring.data(), slices);
    if (is_own) sender_.take(sums, place);
  }

  __device__ void finish() {
    sender_.flush();
    wait_for_box_stores<0>();
  }

 private:
  // The warps' strips are dealt out to the cluster's blocks, and each gets the totals of its own.
  static __device__ __forceinline__ void add_slices(Wide<Out> (&sums)[sum_count], SharedAddress spare, int slices) {
    using Four = std::array<Wide<Out>, 4>;
    constexpr int warp_bytes = warp_threads * vector_bytes;
    constexpr int strip_bytes = sum_count / 4 * warp_bytes;
    const SharedAddress own = spare + warp_index() * strip_bytes + lane_index() * vector_bytes;
    gather<consumer_threads>();
#pragma unroll
    for (int e = 0; e < sum_count; e += 4) {
      in_shared<uint4>(own + e / 4 * warp_bytes) =
          std::bit_cast<uint4>(Four{sums[e], sums[e + 1], sums[e + 2], sums[e + 3]});
    }
    sync_cluster();
#pragma unroll 1
    for (int strip = static_cast<int>(blockIdx.x) % slices; strip < consumer_warps; strip += slices) {
#pragma unroll
      for (int at = 0; at < strip_bytes; at += consumer_threads * vector_bytes) {
        add_twins<Wide<Out>>(spare + strip * strip_bytes + at + thread_index() * vector_bytes, slices);
      }
    }
    gather<consumer_threads>();
#pragma unroll
    for (int e = 0; e < sum_count; ++e) sums[e] = in_shared<Wide<Out>>(own + e / 4 * warp_bytes + e % 4 * 4);
  }

  const Job<Extra>& job_;
  BoxSender<Out, Rows> sender_;
};

void launch_product(const Matmul& call, const Plan& plan, const Feed& a, const Feed& b, const Target& target) {
  const BoxMap extra(call.c, call.batch * plan.workspace_slices());
  const Index steps = ceil_div(call.k() * size_of(call.a.type), row_bytes);
  with_product_types(call.a.type, call.c.type, [&]<class T, class Out>(T, Out) {
    if constexpr (half_number<T> || std::is_same_v<T, i8> || std::is_same_v<T, f32>) {
      auto* start = launch_pipeline<DirectConsumer<T, Out, 128>>;
      if (plan.tile.rows == 256) start = launch_pipeline<DirectConsumer<T, Out, 256>>;
      if constexpr (!std::is_same_v<T, f32>) {
        if (plan.tile.rows == 192) start = launch_pipeline<DirectConsumer<T, Out, 192>>;
        if (plan.tile.rows == 64) start = launch_pipeline<DirectConsumer<T, Out, 64>>;
      }
      start(call, plan, steps, a, b, extra, target, {});
    }
  });
}

}  // namespace

void launch_direct(const Matmul& call, const Plan& plan, const Target& target) {
  run_aligned(call, plan, target, [&](const Matmul& product, const Operand& a, const Operand& b) {
    launch_product(product, plan, {a, product.batch}, {b, product.batch}, target);
  });
}

}  // namespace heddle::detail::cuda::sm90
