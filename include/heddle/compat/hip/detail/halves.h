/* The 16-bit types. Arithmetic is done in FP32, and rounded to nearest even. */
#pragma once

#include <hip/hip_runtime_api.h>
#include <stdbool.h>

/* heddle's additions: the conversions. */
HEDDLE_C_API uint16_t heddle_half_bits(float value, bool bfloat);
HEDDLE_C_API float heddle_half_value(uint16_t bits, bool bfloat);

#ifdef __cplusplus
template <bool Bfloat>
struct HeddleHalf {
  uint16_t data;

  HeddleHalf() = default;
  HEDDLE_ANYWHERE HeddleHalf(float value) {
#ifdef __CUDA_ARCH__
    if (Bfloat) asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(data) : "f"(value));
    if (!Bfloat) asm("cvt.rn.f16.f32 %0, %1;" : "=h"(data) : "f"(value));
#else
    data = heddle_half_bits(value, Bfloat);
#endif
  }

  HEDDLE_ANYWHERE operator float() const {
#ifdef __CUDA_ARCH__
    float value = __uint_as_float(unsigned{data} << 16);
    if (!Bfloat) asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(data));
    return value;
#else
    return heddle_half_value(data, Bfloat);
#endif
  }
};

/* With any other type, a half is a float. */
/* clang-format off */
#define HEDDLE_HALF_OPERATOR(op)                                                                             \
  template <bool B> HEDDLE_ANYWHERE HeddleHalf<B> operator op(HeddleHalf<B> a, HeddleHalf<B> b) {            \
    return static_cast<float>(a) op static_cast<float>(b);                                                   \
  }                                                                                                          \
  template <bool B> HEDDLE_ANYWHERE HeddleHalf<B>& operator op##=(HeddleHalf<B>& a, float b) { return a = static_cast<float>(a) op b; }
HEDDLE_HALF_OPERATOR(+) HEDDLE_HALF_OPERATOR(-) HEDDLE_HALF_OPERATOR(*) HEDDLE_HALF_OPERATOR(/)
/* clang-format on */

/* The named functions of a type H, whose conversions have `name` in theirs. */
/* clang-format off */
#define HEDDLE_HALF_FUNCTIONS(H, name, H2)                                                                   \
  inline H __float2##name(float a) { return a; }                                                             \
  inline H __float2##name##_rn(float a) { return a; }                                                        \
  inline H __int2##name##_rn(int a) { return static_cast<float>(a); }                                        \
  inline float __##name##2float(H a) { return a; }                                                           \
  inline unsigned short __##name##_as_ushort(H a) { return a.data; }                                         \
  inline H __ushort_as_##name(unsigned short a) { H made; made.data = a; return made; }                      \
  struct alignas(4) H2 { H x, y; };                                                                          \
  inline H2 __halves2##name##2(H a, H b) { return {a, b}; }                                                  \
  inline H2 make_##name##2(H a, H b) { return {a, b}; }                                                      \
  inline H2 __floats2##name##2_rn(float a, float b) { return {a, b}; }                                       \
  inline H2 __float2##name##2_rn(float a) { return {a, a}; }                                                 \
  inline H2 __float22##name##2_rn(float2 a) { return {a.x, a.y}; }                                           \
  inline float2 __##name##22float2(H2 a) { return make_float2(a.x, a.y); }                                   \
  inline H __low2##name(H2 a) { return a.x; }                                                                \
  inline H __high2##name(H2 a) { return a.y; }                                                               \
  inline float __low2float(H2 a) { return a.x; }                                                             \
  inline float __high2float(H2 a) { return a.y; }                                                            \
  HEDDLE_HALF_PAIRED(H, H2, add, +) HEDDLE_HALF_PAIRED(H, H2, sub, -) HEDDLE_HALF_PAIRED(H, H2, mul, *)      \
  HEDDLE_HALF_PAIRED(H, H2, div, /)                                                                          \
  inline H __hfma(H a, H b, H c) { return heddle_hip::odd_sum(float{a} * float{b}, c); }                     \
  inline H2 __hfma2(H2 a, H2 b, H2 c) { return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)}; }             \
  inline H __hneg(H a) { return -float{a}; }                                                                 \
  inline H __habs(H a) { return fabsf(a); }                                                                  \
  inline H __hmax(H a, H b) { return fmaxf(a, b); }                                                          \
  inline H __hmin(H a, H b) { return fminf(a, b); }                                                          \
  inline bool __hisnan(H a) { return a != a; }                                                               \
  inline bool __heq(H a, H b) { return a == b; }                                                             \
  inline bool __hne(H a, H b) { return a < b || a > b; }                                                     \
  inline bool __hlt(H a, H b) { return a < b; }                                                              \
  inline bool __hle(H a, H b) { return a <= b; }                                                             \
  inline bool __hgt(H a, H b) { return a > b; }                                                              \
  inline bool __hge(H a, H b) { return a >= b; }                                                             \
  inline H hsqrt(H a) { return sqrtf(a); }                                                                   \
  inline H hrsqrt(H a) { return 1 / sqrtf(a); }                                                              \
  inline H hrcp(H a) { return 1 / float{a}; }                                                                \
  inline H hexp(H a) { return expf(a); }                                                                     \
  inline H hlog(H a) { return logf(a); }                                                                     \
  inline H hsin(H a) { return sinf(a); }                                                                     \
  inline H hcos(H a) { return cosf(a); }
#define HEDDLE_HALF_PAIRED(H, H2, verb, op)                                                                  \
  inline H __h##verb(H a, H b) { return a op b; }                                                            \
  inline H2 __h##verb##2(H2 a, H2 b) { return {a.x op b.x, a.y op b.y}; }                                    \
  inline H2 operator op(H2 a, H2 b) { return __h##verb##2(a, b); }                                           \
  inline H2& operator op##=(H2& a, H2 b) { return a = a op b; }
    /* clang-format on */

    namespace heddle_hip {

  /* The sum, with its last bit set if it is inexact, so that rounding it to 16 bits rounds only once. */
  inline float odd_sum(float a, float b) {
    const float sum = a + b;
    const float from_b = sum - a;
    const float lost = (a - (sum - from_b)) + (b - from_b);
    uint32_t bits = 0;
    __builtin_memcpy(&bits, &sum, sizeof(bits));
    return (lost > 0 || lost < 0) && bits % 2 == 0 ? __builtin_nextafterf(sum, lost * __builtin_inff()) : sum;
  }

}  // namespace heddle_hip
#endif
