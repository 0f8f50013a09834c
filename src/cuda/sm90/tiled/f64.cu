// FP64 and complex FP64 products on the FP64 tensor cores.

#include "cuda/gemm/tiled/mma_core.cuh"
#include "cuda/sm90/tiled/kernel.cuh"

namespace heddle::detail::gpu::sm90 {
namespace {

using C = Complex<double>;

template <class T, int Rows, int Cols>
constexpr TiledKernel by = tiled_kernel<MmaCore<T, Rows, Cols>>;

}  // namespace

void launch_f64(const Matmul& call, const Plan& plan, const Target& target) {
  if (call.a.type == Type::f64) {
    launch_tiled({by<f64, 128, 64>, by<f64, 64, 64>, by<f64, 64, 32>, by<f64, 32, 64>,
                  tiled_kernel<SquareMmaCore<f64, 32>>, by<f64, 64, 16>, by<f64, 16, 64>},
                 call, plan, target);
  } else {
    launch_tiled({by<C, 64, 64>, tiled_kernel<SquareMmaCore<C, 32>>, by<C, 64, 16>, by<C, 16, 64>}, call, plan, target);
  }
}

}  // namespace heddle::detail::gpu::sm90
