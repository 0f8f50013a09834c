// Products in plain arithmetic whose sums go in runs.

#include "cuda/gemm/tiled/run_core.cuh"
#include "cuda/sm90/tiled/kernel.cuh"

namespace heddle::detail::gpu::sm90 {

void launch_runs(const Matmul& call, const Plan& plan, const Target& target) {
  with_blas_type(call.a.type, [&]<class T>(T) { launch_tiled({tiled_kernel<RunCore<T>>}, call, plan, target); });
}

}  // namespace heddle::detail::gpu::sm90
