// FP32 and complex FP32 products from three TF32 products. TF32 has FP32's range, so the operands are split on their
// way to the tensor cores, with no scaling and no packing. docs/accuracy.md derives the bound.

#include "cuda/gemm/tiled/fma_core.cuh"
#include "cuda/sm90/tiled/kernel.cuh"
#include "cuda/sm90/tiled/wgmma_core.cuh"

namespace heddle::detail::gpu::sm90 {
namespace {

template <class T, int Rows, int Cols>
constexpr TiledKernel by =
    tiled_kernel<WgmmaCore<T, Rows, Cols>, FmaCore<T, Rows, Cols, WgmmaCore<T, Rows, Cols>::threads>>;

}  // namespace

void launch_triple(const Matmul& call, const Plan& plan, const Target& target) {
  using C = Complex<float>;
  if (call.a.type == Type::c32) return launch_tiled({by<C, 128, 64>, by<C, 64, 32>}, call, plan, target);
  launch_tiled({by<f32, 128, 128>, by<f32, 64, 128>, by<f32, 64, 64>}, call, plan, target);
}

}  // namespace heddle::detail::gpu::sm90
