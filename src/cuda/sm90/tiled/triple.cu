// FP32 and complex FP32 products from three TF32 products. TF32 has FP32's range, so the operands are split in
// registers, with no scaling and no packing. docs/accuracy.md derives the bound.

#include "cuda/sm90/tiled/fma_core.cuh"
#include "cuda/sm90/tiled/kernel.cuh"
#include "cuda/sm90/tiled/mma_core.cuh"

namespace heddle::detail::cuda::sm90 {
namespace {

class Triple {
 public:
  static constexpr int runs = 2;

  struct Piece {
    float high;
    float low;
  };

  __device__ __forceinline__ Piece prepare(float x) {
    least_ = std::min(least_, rank_of(x));
    // Rounding 2^13 x + x leaves 11 bits of x.
    const float high = fmaf(x, -0x1p13F, fmaf(x, 0x1p13F, x));
    return {high, x - high};
  }

  static __device__ __forceinline__ void add(float (&sums)[4], const Piece (&a)[runs][4], const Piece (&b)[runs][2]) {
    // Tensor cores round toward zero, so each short sum starts from 0, with its small products first.
    float run[4] = {};
#pragma unroll
    for (int r = 0; r < runs; ++r) {
      multiply<&Piece::low, &Piece::high>(run, a[r], b[r]);
      multiply<&Piece::high, &Piece::low>(run, a[r], b[r]);
    }
#pragma unroll
    for (int r = 0; r < runs; ++r) multiply<&Piece::high, &Piece::high>(run, a[r], b[r]);
#pragma unroll
    for (int e = 0; e < 4; ++e) sums[e] += run[e];
  }

  /// Whether a low part could be subnormal, or a sum shows an Inf, a NaN or an overflow.
  template <class Core>
  [[nodiscard]] __device__ __forceinline__ bool doubts(const Core& core) const {
    float total = 0;
    core.visit([&](int /*i*/, int /*j*/, auto sum) { total += sum_of_parts(sum); });
    return least_ < rank_of(0x1p-103F) || !(total < 0x1p127F);
  }

 private:
  // It orders numbers by magnitude, but with 0 last.
  static __device__ __forceinline__ std::uint32_t rank_of(float x) { return 2 * __float_as_uint(x) - 1; }

  template <float Piece::* Left, float Piece::* Right>
  static __device__ __forceinline__ void multiply(float (&d)[4], const Piece (&a)[4], const Piece (&b)[2]) {
    asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
        "{%0, %1, %2, %3};"
        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
        : "r"(__float_as_uint(a[0].*Left)), "r"(__float_as_uint(a[1].*Left)), "r"(__float_as_uint(a[2].*Left)),
          "r"(__float_as_uint(a[3].*Left)), "r"(__float_as_uint(b[0].*Right)), "r"(__float_as_uint(b[1].*Right)));
  }

  std::uint32_t least_ = ~0U;
};

template <class T, int Rows, int Cols>
constexpr TiledKernel by = tiled_kernel<MmaCore<T, Triple, Rows, Cols>, FmaCore<T, Rows, Cols>>;

}  // namespace

void launch_triple(const Matmul& call, const Plan& plan, const Target& target) {
  using C = Complex<float>;
  if (call.a.type == Type::c32) return launch_tiled({by<C, 64, 64>, by<C, 32, 32>}, call, plan, target);
  launch_tiled({by<f32, 128, 64>, by<f32, 64, 64>, by<f32, 64, 32>, by<f32, 32, 32>}, call, plan, target);
}

}  // namespace heddle::detail::cuda::sm90
