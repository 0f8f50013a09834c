// Products in the types that wgmma has: f16, bf16 and TF32 summed in FP32, and i8 summed in INT32.

#include "cuda/gemm/align.hpp"
#include "cuda/gemm/strip.cuh"
#include "cuda/sm90/cluster_sum.cuh"
#include "cuda/sm90/pipeline.cuh"
#include "cuda/sm90/tma_epilogue.cuh"
#include "gpu/kernels.hpp"

namespace heddle::detail::gpu::sm90 {
namespace {

template <class T, class Out, int Rows>
class DirectConsumer {
  static constexpr int sum_count = Rows / 2;
  static constexpr bool may_split_k = Rows <= 128 && Rows % box_lines == 0;

 public:
  using Output = Out;
  using Extra = BoxMap;
  using Stages = StageRing<Rows, 12 * pipeline_cols / (round_up(Rows, box_lines) + pipeline_cols)>;
  static constexpr int tile_rows = Rows;
  static constexpr int step_stages = 1;
  static constexpr int scratch_bytes = TmaEpilogue<Out, Rows>::scratch_bytes;

  static __device__ PanelCoord source(const Extra& /*extra*/, const WorkTile& work, int step) {
    return {step * int{row_bytes / sizeof(T)}, work.item, work.item};
  }

  __device__ DirectConsumer(const KernelParams<Extra>& params, SharedAddress scratch)
      : params_(params), epilogue_(params.call, params.extra, scratch) {}

  __device__ __forceinline__ void tile(Stages& ring, const WorkTile& work) {
    Wide<Out> sums[sum_count];
    const Strip<Out> strip{work.i0, work.j0 + warp_index() * strip_cols};
    const int split_k = may_split_k ? params_.cluster_split_k : 1;
    const TensorCoord coord{strip.i0, strip.j0, work.output};
    const bool is_own = warp_index() % split_k == static_cast<int>(blockIdx.x) % split_k;
    if (is_own && !params_.call.beta.is(0)) strip.prefetch(params_.call.c.item(work.output), Rows);
    mainloop<T>(
        ring, sums, work.steps, false, {params_.a.k_major, params_.b.k_major},
        [&](int step) {
          if (step % 2 == 1) epilogue_.store_next();
        },
        [&] {
          epilogue_.flush();
          if (is_own) epilogue_.prepare(coord);
        });
    if (split_k > 1) reduce_split_k(sums, ring.data(), split_k);
    if (is_own) epilogue_.take(sums, coord);
  }

  __device__ void finish() {
    epilogue_.flush();
    tma_store_wait<0>();
    // A block must not exit while another can still read its partial sums.
    if (may_split_k && params_.cluster_split_k > 1) sync_cluster();
  }

 private:
  // The warps' strips are divided among the cluster's blocks, and each block adds up the partial sums of its own
  // strips.
  static __device__ __forceinline__ void reduce_split_k(Wide<Out> (&sums)[sum_count], SharedAddress spare,
                                                        int split_k) {
    using Four = std::array<Wide<Out>, 4>;
    constexpr int warp_bytes = warp_threads * vector_bytes;
    constexpr int strip_bytes = sum_count / 4 * warp_bytes;
    const SharedAddress own = spare + warp_index() * strip_bytes + lane_index() * vector_bytes;
    named_barrier_sync<consumer_threads>();
#pragma unroll
    for (int e = 0; e < sum_count; e += 4) {
      in_shared<uint4>(own + e / 4 * warp_bytes) =
          std::bit_cast<uint4>(Four{sums[e], sums[e + 1], sums[e + 2], sums[e + 3]});
    }
    sync_cluster();
#pragma unroll 1
    for (int strip = static_cast<int>(blockIdx.x) % split_k; strip < consumer_warps; strip += split_k) {
#pragma unroll
      for (int at = 0; at < strip_bytes; at += consumer_threads * vector_bytes) {
        sum_across_cluster<Wide<Out>>(spare + strip * strip_bytes + at + thread_index() * vector_bytes, split_k);
      }
    }
    named_barrier_sync<consumer_threads>();
#pragma unroll
    for (int e = 0; e < sum_count; ++e) sums[e] = in_shared<Wide<Out>>(own + e / 4 * warp_bytes + e % 4 * 4);
  }

  const KernelParams<Extra>& params_;
  TmaEpilogue<Out, Rows> epilogue_;
};

// The launch for the one of `Heights` that is `rows`.
template <class T, class Out, int... Heights>
auto* launch_for(int rows) {
  constexpr std::array heights{Heights...};
  constexpr std::array launches{launch_pipeline<DirectConsumer<T, Out, Heights>>...};
  return launches.at(std::ranges::find(heights, rows) - heights.begin());
}

void launch_product(const Matmul& call, const Plan& plan, const Layers& a, const Layers& b, const Target& target) {
  const BoxMap extra(call.c, call.batch * plan.workspace_split_k());
  const Index steps = ceil_div(call.k() * size_of(call.a.type), row_bytes);
  with_product_types(call.a.type, call.c.type, [&]<class T, class Out>(T, Out) {
    if constexpr (half_number<T> || std::is_same_v<T, i8>) {
      launch_for<T, Out, 64, 96, 128, 160, 192, 224, 256>(plan.tile.rows)(call, plan, steps, a, b, extra, target, {});
    } else if constexpr (std::is_same_v<T, f32>) {
      launch_for<T, Out, 128, 256>(plan.tile.rows)(call, plan, steps, a, b, extra, target, {});
    }
  });
}

}  // namespace

void launch_direct(const Matmul& call, const Plan& plan, const Target& target) {
  run_aligned(call, plan, target, [&](const Matmul& product, const Operand& a, const Operand& b) {
    launch_product(product, plan, {a, product.batch}, {b, product.batch}, target);
  });
}

}  // namespace heddle::detail::gpu::sm90
