// FP64 and complex FP64 products on the FP64 tensor cores, whose every step is an IEEE fused multiply-add.

#include "cuda/sm90/tiled/kernel.cuh"
#include "cuda/sm90/tiled/mma_core.cuh"

namespace heddle::detail::cuda::sm90 {
namespace {

struct Native {
  using Piece = double;

  static constexpr int runs = 1;

  static __device__ double prepare(double x) { return x; }

  static __device__ __forceinline__ void add(double (&d)[4], const double (&a)[runs][4], const double (&b)[runs][2]) {
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, "
        "%3};"
        : "+d"(d[0]), "+d"(d[1]), "+d"(d[2]), "+d"(d[3])
        : "d"(a[0][0]), "d"(a[0][1]), "d"(a[0][2]), "d"(a[0][3]), "d"(b[0][0]), "d"(b[0][1]));
  }
};

using C = Complex<double>;

template <class T, int Rows, int Cols>
constexpr TiledKernel by = tiled_kernel<MmaCore<T, Native, Rows, Cols>>;

}  // namespace

void launch_f64(const Matmul& call, const Plan& plan, const Target& target) {
  if (call.a.type == Type::f64) {
    launch_tiled({by<f64, 128, 64>, by<f64, 64, 64>, by<f64, 64, 32>, by<f64, 32, 64>, by<f64, 32, 32>, by<f64, 64, 16>,
                  by<f64, 16, 64>},
                 call, plan, target);
  } else {
    launch_tiled({by<C, 64, 64>, by<C, 32, 32>, by<C, 64, 16>, by<C, 16, 64>}, call, plan, target);
  }
}

void launch_marked_f64(const Matmul& call, const Marks& marks, const Target& target) {
  (call.a.type == Type::f64 ? by<f64, 128, 64> : by<C, 64, 64>).launch(call, 1, marks, target);
}

}  // namespace heddle::detail::cuda::sm90
