/// Warpgroup matrix instructions, on operands in shared memory with the 128-byte swizzle.
#pragma once

#include <cstdint>
#include <heddle/types.hpp>
#include <type_traits>

#include "cuda/sm90/ptx.cuh"

namespace heddle::detail::cuda::sm90 {

/// Values of k in one instruction, for 16-bit operands.
inline constexpr int wgmma_depth = 16;

/// Describes the `slice`th run of wgmma_depth values of k in a panel of 16-bit values (see Panel).
template <bool KMajor>
__device__ std::uint64_t describe(SharedAddress panel, int slice) {
  constexpr std::uint64_t unit = 16;  // Every field counts in these bytes.
  constexpr std::uint64_t swizzle_128 = 1;
  constexpr std::uint64_t eight_rows = 1024;
  constexpr std::uint64_t next_box = KMajor ? unit : 8192;  // Unused when k-major.
  constexpr std::uint32_t slice_bytes = KMajor ? 32 : 2048;
  constexpr std::uint64_t layout = (swizzle_128 << 62U) | (eight_rows / unit << 32U) | (next_box / unit << 16U);
  return layout | ((panel & 0x3ffffU) / 16 + slice * (slice_bytes / 16));
}

__device__ inline void begin_products() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
__device__ inline void commit_products() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

/// Waits for all but the latest `Pending` groups of products.
template <int Pending>
__device__ void wait_for_products() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
}

/// Keeps the compiler from moving uses of the sums across a wait.
template <int Count>
__device__ void pin(float (&sums)[Count]) {
#pragma unroll
  for (int e = 0; e < Count; ++e) asm volatile("" : "+f"(sums[e])::"memory");
}

// An asm statement takes only literal operand lists.
// clang-format off
#define HEDDLE_8(i) \
  "+f"(d[i]), "+f"(d[(i) + 1]), "+f"(d[(i) + 2]), "+f"(d[(i) + 3]), \
  "+f"(d[(i) + 4]), "+f"(d[(i) + 5]), "+f"(d[(i) + 6]), "+f"(d[(i) + 7])
#define HEDDLE_64(i) \
  HEDDLE_8(i), HEDDLE_8((i) + 8), HEDDLE_8((i) + 16), HEDDLE_8((i) + 24), \
  HEDDLE_8((i) + 32), HEDDLE_8((i) + 40), HEDDLE_8((i) + 48), HEDDLE_8((i) + 56)
#define HEDDLE_FIRST_64 \
  "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, " \
  "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, " \
  "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, " \
  "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define HEDDLE_NEXT_64 \
  "%64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, " \
  "%80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95, " \
  "%96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111, " \
  "%112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127"
#define HEDDLE_INPUTS "l"(left), "l"(right), "r"(int{add}), "n"(int{!LeftKMajor}), "n"(int{!RightKMajor})
#define HEDDLE_WGMMA_128(type) \
  asm volatile("{ .reg .pred add; setp.ne.b32 add, %66, 0;\n" \
               "wgmma.mma_async.sync.aligned.m64n128k16.f32." type "." type \
               " {" HEDDLE_FIRST_64 "}, %64, %65, add, 1, 1, %67, %68; }" \
               : HEDDLE_64(0) : HEDDLE_INPUTS)
#define HEDDLE_WGMMA_256(type) \
  asm volatile("{ .reg .pred add; setp.ne.b32 add, %130, 0;\n" \
               "wgmma.mma_async.sync.aligned.m64n256k16.f32." type "." type \
               " {" HEDDLE_FIRST_64 ", " HEDDLE_NEXT_64 "}, %128, %129, add, 1, 1, %131, %132; }" \
               : HEDDLE_64(0), HEDDLE_64(64) : HEDDLE_INPUTS)
// clang-format on

/// Starts d = left right^T, or d += that if `add`. `left` has 64 lines, and `right` twice as many as d has elements.
template <class T, bool LeftKMajor, bool RightKMajor, int Count>
__device__ void start_product(float (&d)[Count], std::uint64_t left, std::uint64_t right, bool add) {
  if constexpr (Count == 64) {
    static_assert(std::is_same_v<T, f16>);
    HEDDLE_WGMMA_128("f16");
  } else if constexpr (std::is_same_v<T, f16>) {
    HEDDLE_WGMMA_256("f16");
  } else {
    HEDDLE_WGMMA_256("bf16");
  }
}

#undef HEDDLE_8
#undef HEDDLE_64
#undef HEDDLE_FIRST_64
#undef HEDDLE_NEXT_64
#undef HEDDLE_INPUTS
#undef HEDDLE_WGMMA_128
#undef HEDDLE_WGMMA_256

}  // namespace heddle::detail::cuda::sm90
