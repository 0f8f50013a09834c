/// Warpgroup matrix instructions, on operands in shared memory.
#pragma once

#include <cstdint>
#include <heddle/types.hpp>
#include <type_traits>

#include "cuda/sm90/ptx.cuh"
#include "cuda/sm90/tensor_map.hpp"

namespace heddle::detail::gpu::sm90 {

/// One instruction takes this many bytes of each line.
inline constexpr int wgmma_bytes = 32;

/// A panel starts on a multiple of this.
inline constexpr int swizzle_period = 8 * row_bytes;
constexpr SharedAddress on_swizzle_period(SharedAddress from) {
  return (from + swizzle_period - 1) / swizzle_period * swizzle_period;
}

/// The matrix descriptor for run number `k_block` of wgmma_bytes along k, in a panel with the 128-byte swizzle. See
/// TmaOperand.
template <bool KMajor>
__device__ std::uint64_t swizzled_descriptor(SharedAddress panel, int k_block) {
  constexpr std::uint64_t unit = 16;  // Every field counts in these bytes.
  constexpr std::uint64_t swizzle_128 = 1;
  constexpr std::uint64_t eight_rows = 1024;
  constexpr std::uint64_t next_box = KMajor ? unit : 8192;  // Unused when k-major.
  constexpr std::uint32_t k_block_bytes = KMajor ? wgmma_bytes : 2048;
  constexpr std::uint64_t layout = (swizzle_128 << 62U) | (eight_rows / unit << 32U) | (next_box / unit << 16U);
  return layout | ((panel & 0x3ffffU) / 16 + k_block * (k_block_bytes / 16));
}

/// The matrix descriptor for wgmma_bytes along k, from `offset` on, in a k-major panel with no swizzle. Such a panel is
/// made of chunks (PTX's core matrices), each with 16 bytes of each of eight lines. The second chunk along k, and the
/// next eight lines, may lie anywhere after the first.
__device__ inline std::uint64_t chunk_descriptor(SharedAddress base, std::uint32_t offset,
                                                 std::uint32_t bytes_to_second, std::uint64_t bytes_to_next_lines) {
  return bytes_to_next_lines / 16 << 32U | ((base & 0x3ffffU) / 16 + (offset / 16 + (bytes_to_second / 16 << 16U)));
}

__device__ inline void wgmma_fence() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
__device__ inline void wgmma_commit() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

/// Waits for all but the latest `Pending` groups of products.
template <int Pending>
__device__ void wgmma_wait() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
}

/// Keeps the compiler from moving uses of the sums across a wait.
template <class Sum, int Count>
__device__ void fence_operands(Sum (&sums)[Count]) {
#pragma unroll
  for (int e = 0; e < Count; ++e) {
    // NOLINTNEXTLINE(bugprone-branch-clone): the asm differs.
    if constexpr (std::is_same_v<Sum, float>) {
      asm volatile("" : "+f"(sums[e])::"memory");
    } else {
      asm volatile("" : "+r"(sums[e])::"memory");
    }
  }
}

// An asm statement takes only literal text and operand lists.
// NOLINTBEGIN(bugprone-macro-parentheses)
// clang-format off
#define HEDDLE_8(c, i) \
  c(d[i]), c(d[i + 1]), c(d[i + 2]), c(d[i + 3]), c(d[i + 4]), c(d[i + 5]), c(d[i + 6]), c(d[i + 7])
#define HEDDLE_16(c, i) HEDDLE_8(c, i), HEDDLE_8(c, i + 8)
#define HEDDLE_32(c, i) HEDDLE_16(c, i), HEDDLE_16(c, i + 16)
#define HEDDLE_NAMES_32 \
  "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, " \
  "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define HEDDLE_NAMES_48 HEDDLE_NAMES_32 \
  ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47"
#define HEDDLE_NAMES_64 HEDDLE_NAMES_48 \
  ", %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define HEDDLE_NAMES_80 HEDDLE_NAMES_64 \
  ", %64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79"
#define HEDDLE_NAMES_96 HEDDLE_NAMES_80 \
  ", %80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95"
#define HEDDLE_NAMES_112 HEDDLE_NAMES_96 \
  ", %96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111"
#define HEDDLE_NAMES_128 HEDDLE_NAMES_112 \
  ", %112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127"
#define HEDDLE_ONE_WGMMA(shape, sums, inputs, flag, rest, ...) \
  asm volatile("{ .reg .pred add; setp.ne.b32 add, " flag ", 0;\n" \
               "wgmma.mma_async.sync.aligned." shape " {" sums "}, " inputs ", add" rest "; }" : __VA_ARGS__ \
               : "l"(left), "l"(right), "r"(int{add}), "n"(int{!LeftKMajor}), "n"(int{!RightKMajor}))
#define HEDDLE_HELD_WGMMA(shape, sums, inputs, flag, ...) \
  asm volatile("{ .reg .pred add; setp.ne.b32 add, " flag ", 0;\n" \
               "wgmma.mma_async.sync.aligned." shape "k8.f32.tf32.tf32 {" sums "}, " inputs ", add, 1, 1; }" \
               : __VA_ARGS__ : "r"(__float_as_uint(left[0])), "r"(__float_as_uint(left[1])), \
               "r"(__float_as_uint(left[2])), "r"(__float_as_uint(left[3])), "l"(right), "r"(int{add}))
#define HEDDLE_WGMMA(types, c, rest) \
  if constexpr (Count == 32) { \
    HEDDLE_ONE_WGMMA("m64n64" types, HEDDLE_NAMES_32, "%32, %33", "%34", rest("%35, %36"), \
                     HEDDLE_32(c, 0)); \
  } else if constexpr (Count == 48) { \
    HEDDLE_ONE_WGMMA("m64n96" types, HEDDLE_NAMES_48, "%48, %49", "%50", rest("%51, %52"), \
                     HEDDLE_32(c, 0), HEDDLE_16(c, 32)); \
  } else if constexpr (Count == 64) { \
    HEDDLE_ONE_WGMMA("m64n128" types, HEDDLE_NAMES_64, "%64, %65", "%66", rest("%67, %68"), \
                     HEDDLE_32(c, 0), HEDDLE_32(c, 32)); \
  } else if constexpr (Count == 80) { \
    HEDDLE_ONE_WGMMA("m64n160" types, HEDDLE_NAMES_80, "%80, %81", "%82", rest("%83, %84"), \
                     HEDDLE_32(c, 0), HEDDLE_32(c, 32), HEDDLE_16(c, 64)); \
  } else if constexpr (Count == 96) { \
    HEDDLE_ONE_WGMMA("m64n192" types, HEDDLE_NAMES_96, "%96, %97", "%98", rest("%99, %100"), \
                     HEDDLE_32(c, 0), HEDDLE_32(c, 32), HEDDLE_32(c, 64)); \
  } else if constexpr (Count == 112) { \
    HEDDLE_ONE_WGMMA("m64n224" types, HEDDLE_NAMES_112, "%112, %113", "%114", rest("%115, %116"), \
                     HEDDLE_32(c, 0), HEDDLE_32(c, 32), HEDDLE_32(c, 64), HEDDLE_16(c, 96)); \
  } else { \
    HEDDLE_ONE_WGMMA("m64n256" types, HEDDLE_NAMES_128, "%128, %129", "%130", rest("%131, %132"), \
                     HEDDLE_32(c, 0), HEDDLE_32(c, 32), HEDDLE_32(c, 64), HEDDLE_32(c, 96)); \
  }
#define HEDDLE_SIGNS_AND_LAYOUTS(layouts) ", 1, 1, " layouts
#define HEDDLE_SIGNS(layouts) ", 1, 1"
#define HEDDLE_NOTHING(layouts) ""
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)

/// Starts d = left right^T, or d += that if `add`. `left` has 64 lines, and `right` twice as many as d has elements.
/// A float is taken as TF32, and integer sums wrap. Only 16-bit operands may be other than k-major.
template <class T, bool LeftKMajor, bool RightKMajor, class Sum, int Count>
__device__ __forceinline__ void wgmma(Sum (&d)[Count], std::uint64_t left, std::uint64_t right, bool add) {
  // NOLINTNEXTLINE(bugprone-branch-clone): the asm differs.
  if constexpr (std::is_same_v<T, f16>) {
    HEDDLE_WGMMA("k16.f32.f16.f16", "+f", HEDDLE_SIGNS_AND_LAYOUTS)
  } else if constexpr (std::is_same_v<T, bf16>) {
    HEDDLE_WGMMA("k16.f32.bf16.bf16", "+f", HEDDLE_SIGNS_AND_LAYOUTS)
  } else if constexpr (std::is_same_v<T, f32>) {
    HEDDLE_WGMMA("k8.f32.tf32.tf32", "+f", HEDDLE_SIGNS)
  } else if constexpr (std::is_same_v<T, i8>) {
    HEDDLE_WGMMA("k32.s32.s8.s8", "+r", HEDDLE_NOTHING)
  } else {
    HEDDLE_WGMMA("k32.s32.u8.u8", "+r", HEDDLE_NOTHING)
  }
}

/// The same in TF32, with `left` in registers: this thread's values at (line, k), (line + 8, k), (line, k + 4) and
/// (line + 8, k + 4).
template <int Count>
__device__ __forceinline__ void wgmma_tf32(float (&d)[Count], const float (&left)[4], std::uint64_t right, bool add) {
  // NOLINTNEXTLINE(bugprone-branch-clone): the asm differs.
  if constexpr (Count == 32) {
    HEDDLE_HELD_WGMMA("m64n64", HEDDLE_NAMES_32, "{%32, %33, %34, %35}, %36", "%37", HEDDLE_32("+f", 0));
  } else {
    HEDDLE_HELD_WGMMA("m64n128", HEDDLE_NAMES_64, "{%64, %65, %66, %67}, %68", "%69", HEDDLE_32("+f", 0),
                      HEDDLE_32("+f", 32));
  }
}

#undef HEDDLE_8
#undef HEDDLE_16
#undef HEDDLE_32
#undef HEDDLE_NAMES_32
#undef HEDDLE_NAMES_48
#undef HEDDLE_NAMES_64
#undef HEDDLE_NAMES_80
#undef HEDDLE_NAMES_96
#undef HEDDLE_NAMES_112
#undef HEDDLE_NAMES_128
#undef HEDDLE_ONE_WGMMA
#undef HEDDLE_HELD_WGMMA
#undef HEDDLE_WGMMA
#undef HEDDLE_SIGNS_AND_LAYOUTS
#undef HEDDLE_SIGNS
#undef HEDDLE_NOTHING

}  // namespace heddle::detail::gpu::sm90
