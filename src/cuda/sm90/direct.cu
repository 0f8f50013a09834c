// Products in the types that wgmma has: f16, bf16 and TF32 summed in FP32, and i8 summed in INT32.

#include "cuda/kernels.hpp"
#include "cuda/sm90/align.hpp"
#include "cuda/sm90/boxes.cuh"
#include "cuda/sm90/pipeline.cuh"
#include "cuda/sm90/strip.cuh"

namespace heddle::detail::cuda::sm90 {
namespace {

template <class T, class Out, int Rows>
class DirectConsumer {
  static constexpr int sum_count = Rows / 2;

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
    if (!job_.call.beta.is(0)) strip.prefetch(job_.call.c.item(unit.output), Rows);
    const Corner place{strip.i0, strip.j0, unit.output};
    sum_steps<T>(
        ring, sums, unit.steps, false, {job_.a.k_major, job_.b.k_major}, [&] { sender_.flush(); },
        [&] { sender_.prepare(place); });
    sender_.take(sums, place);
  }

  __device__ void finish() {
    sender_.flush();
    wait_for_box_stores<0>();
  }

 private:
  const Job<Extra>& job_;
  BoxSender<Out, Rows> sender_;
};

void launch_product(const Matmul& call, const Plan& plan, const Feed& a, const Feed& b, const Target& target) {
  // TMA writes whole vectors, so a column must end on one.
  const Index outputs = call.batch * plan.slices;
  const bool has_map = call.c.band.covers(0, 0, call.m(), call.n()) && suits_tma(call.c, outputs) &&
                       call.m() * size_of(call.c.type) % vector_bytes == 0;
  const BoxMap extra{has_map ? tensor_map(call.c, outputs, strip_cols, false) : CUtensorMap{}, has_map};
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
