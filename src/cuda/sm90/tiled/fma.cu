// FP32, complex FP32 and INT32 products by plain multiply-adds.

#include "cuda/gemm/tiled/fma_core.cuh"
#include "cuda/sm90/tiled/kernel.cuh"

namespace heddle::detail::gpu::sm90 {
namespace {

template <class T, int Rows, int Cols>
constexpr TiledKernel by = tiled_kernel<FmaCore<T, Rows, Cols>>;

}  // namespace

void launch_fma(const Matmul& call, const Plan& plan, const Target& target) {
  using C = Complex<float>;
  if (call.a.type == Type::f32) {
    launch_tiled({by<f32, 128, 128>, by<f32, 64, 64>, by<f32, 32, 32>, by<f32, 64, 16>, by<f32, 16, 64>}, call, plan,
                 target);
  } else if (call.a.type == Type::c32) {
    launch_tiled({by<C, 64, 64>, by<C, 32, 32>, by<C, 64, 16>, by<C, 16, 64>}, call, plan, target);
  } else {
    launch_tiled({by<i32, 64, 64>}, call, plan, target);
  }
}

}  // namespace heddle::detail::gpu::sm90
