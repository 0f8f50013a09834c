// Products in the types that mma.sync has: f16, bf16 and TF32 summed in FP32, and i8 summed in INT32.

#include "cuda/gemm/align.hpp"
#include "cuda/sm80/kernel.cuh"

namespace heddle::detail::gpu::sm80 {
namespace {

struct NoExtra {};

template <class T, class Out, int Rows, int Cols>
class DirectProduct {
 public:
  using Warp = WarpTile<Rows, Cols>;
  using Extra = NoExtra;
  using Output = Out;

  static __device__ __forceinline__ void tile(const KernelParams<Extra>& params, const WorkTile& work) {
    Sums sums = {};
    if constexpr (!half_number<T>) {
      sum<true, true>(params, work, sums);
    } else if (params.a.k_major) {
      params.b.k_major ? sum<true, true>(params, work, sums) : sum<true, false>(params, work, sums);
    } else {
      params.b.k_major ? sum<false, true>(params, work, sums) : sum<false, false>(params, work, sums);
    }
    const Epilogue<Out> epilogue(params.call.alpha, params.call.beta);
    const Operand c = params.call.c.item(work.output);
    for_each_strip(sums, [&](int index, const auto& strip_sums) {
      store_strip(c, epilogue, Warp::template strip<Out>(work, index), strip_sums);
    });
  }

 private:
  using Sums = Wide<Out>[Warp::strips][Warp::sum_count];

  template <bool AKMajor, bool BKMajor>
  static __device__ __forceinline__ void sum(const KernelParams<Extra>& params, const WorkTile& work, Sums& sums) {
    Mainloop<Warp, T, AKMajor, BKMajor>({params.a, work.item, work.i0, work.first_step, work.steps},
                                        {params.b, work.item, work.j0, work.first_step, work.steps})
        .add_to(sums, work.steps);
  }
};

}  // namespace

void launch_direct(const Matmul& call, const Plan& plan, const Target& target) {
  run_aligned(call, plan, target, [&](const Matmul& product, const Operand& a, const Operand& b) {
    with_product_types(product.a.type, product.c.type, [&]<class T, class Out>(T, Out) {
      if constexpr (half_number<T> || std::is_same_v<T, i8> || std::is_same_v<T, f32>) {
        auto* start = launch_product<DirectProduct<T, Out, 128, 128>>;
        if (plan.tile.rows == 256) start = launch_product<DirectProduct<T, Out, 256, 128>>;
        if (plan.tile.rows == 64) start = launch_product<DirectProduct<T, Out, 64, 64>>;
        start(product, plan, ceil_div(product.k() * sizeof(T), row_bytes), PanelSource(a), PanelSource(b), {}, target,
              {});
      }
    });
  });
}

}  // namespace heddle::detail::gpu::sm80
