/// The tiles of small products. FP64 ones run on the tensor cores.
#pragma once

#include "gpu/launch.cuh"
#include "kernels/small_product.hpp"

namespace heddle::detail::gpu {

/// As SmallTile. Every step of an FP64 tensor core is an IEEE fused multiply-add. The lanes of a fragment cover whole
/// sectors whichever way the operand lies, so fragments come straight from global memory.
template <int Edge>
class F64SmallTile {
  static constexpr int eights = Edge / 8;
  // The number of k-steps of four whose loads are in flight together.
  static constexpr int fours = 16 / eights;

 public:
  static constexpr int edge = Edge;

  struct Shared {};
  struct Registers {
    double sum[eights][eights][2];
  };

  static __device__ __forceinline__ void sum(WarpTeam<Registers>& warp, Shared& /*shared*/, const SmallOperand& a,
                                             const SmallOperand& b, int k, int i0, int j0) {
    Registers& r = warp.registers;
    r = {};
#pragma unroll 1
    for (int l0 = 0; l0 < k; l0 += 4 * fours) {
      double left[fours][eights];
      double right[fours][eights];
      fetch(a, i0, l0, left);
      fetch(b.transposed(), j0, l0, right);
#pragma unroll
      for (int four = 0; four < fours; ++four) {
        if (l0 + 4 * four >= k) break;
#pragma unroll
        for (int e = 0; e < eights * eights; e += 2) {
          const int i = e % eights;
          const int j = e / eights;
          multiply(r.sum[j][i], r.sum[j][i + 1], left[four][i], left[four][i + 1], right[four][j]);
        }
      }
    }
  }

  template <class F>
  static __device__ __forceinline__ void visit(int lane, const Registers& r, F f) {
#pragma unroll
    for (int e = 0; e < 2 * eights * eights; ++e) {
      const int i = e % eights;
      const int half = e / eights % 2;
      const int j = e / (2 * eights);
      f(8 * i + lane / 4, 8 * j + lane % 4 * 2 + half, r.sum[j][i][half]);
    }
  }

 private:
  // The 256-byte prefetch fetches the rest of the line, which later steps read.
  static __device__ __forceinline__ double load(const double* address) {
    double value = 0;  // NOLINT(misc-const-correctness): the asm writes it.
    asm volatile("ld.global.nc.L2::256B.f64 %0, [%1];" : "=d"(value) : "l"(address));
    return value;
  }

  static __device__ __forceinline__ void fetch(const SmallOperand& x, int line0, int l0, double (&to)[fours][eights]) {
    const int line = line0 + lane_index() / 4;
    const int l = l0 + lane_index() % 4;
#pragma unroll
    for (int e = 0; e < fours * eights; ++e) {
      const int i = line + 8 * (e % eights);
      const int j = l + 4 * (e / eights);
      to[e / eights][e % eights] = i < x.rows && j < x.cols ? load(&x.at<double>(i, j)) : 0;
    }
  }

  // Adds four terms to each of two stacked 8 by 8 blocks. Hopper does both in one instruction, at twice the rate.
  static __device__ __forceinline__ void multiply(double (&top)[2], double (&bottom)[2], double a_top, double a_bottom,
                                                  double b) {
#if __CUDA_ARCH__ >= 900
    asm volatile("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
                 : "+d"(top[0]), "+d"(top[1]), "+d"(bottom[0]), "+d"(bottom[1])
                 : "d"(a_top), "d"(a_bottom), "d"(b));
#else
    asm volatile(
        "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%4}, {%6}, {%0, %1};"
        "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%2, %3}, {%5}, {%6}, {%2, %3};"
        : "+d"(top[0]), "+d"(top[1]), "+d"(bottom[0]), "+d"(bottom[1])
        : "d"(a_top), "d"(a_bottom), "d"(b));
#endif
  }
};

template <class T, int Edge>
using GpuSmallTile = std::conditional_t<std::is_same_v<T, double>, F64SmallTile<Edge>, SmallTile<T, Edge>>;

}  // namespace heddle::detail::gpu
