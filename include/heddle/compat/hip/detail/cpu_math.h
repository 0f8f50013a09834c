/* The device functions that the host's <math.h> lacks. The quick, approximate ones are the accurate ones here. */
#pragma once

#include <time.h>

#include <limits>

namespace heddle_hip {

template <class To, class From>
To bits_as(From value) {
  To result;
  __builtin_memcpy(&result, &value, sizeof(To));
  return result;
}

/* The compiler cannot fuse it with a later addition. */
template <class T>
T rounded(T value) {
  const volatile T kept = value;
  return kept;
}

/* As a GPU converts: a NaN gives 0, and the rest saturate. */
template <class To>
To saturated(double x) {
  if (x >= static_cast<double>(std::numeric_limits<To>::max())) return std::numeric_limits<To>::max();
  return x > std::numeric_limits<To>::min() ? static_cast<To>(x) : x == x ? std::numeric_limits<To>::min() : 0;
}

inline double sine_of_pi_times(double x) {
  const double whole = std::nearbyint(x);
  return (std::fmod(whole, 2) == 0 ? 1 : -1) * std::sin(M_PI * (x - whole));
}

}  // namespace heddle_hip

/* clang-format off */
/* glibc declares these names itself, or does from release 2.41. */
#define __expf(x) expf(x)
#define __exp10f(x) exp10f(x)
#define __logf(x) logf(x)
#define __log2f(x) log2f(x)
#define __log10f(x) log10f(x)
#define __sinf(x) sinf(x)
#define __cosf(x) cosf(x)
#define __tanf(x) tanf(x)
#define __powf(x, y) powf(x, y)
#define __sincosf(x, sine, cosine) sincosf(x, sine, cosine)
#if !__GLIBC_PREREQ(2, 41)
inline double sinpi(double x) { return heddle_hip::sine_of_pi_times(x); }
inline double cospi(double x) { return sinpi(0.5 - std::fabs(std::remainder(x, 2))); }
inline float sinpif(float x) { return static_cast<float>(sinpi(x)); }
inline float cospif(float x) { return static_cast<float>(cospi(x)); }
#endif
#if !__GLIBC_PREREQ(2, 42)
inline double rsqrt(double x) { return 1 / std::sqrt(x); }
inline float rsqrtf(float x) { return static_cast<float>(rsqrt(static_cast<double>(x))); }
#endif
inline float rsqrt(float x) { return rsqrtf(x); }

#define HEDDLE_REAL_FUNCTIONS(T, letter, f)                                                                       \
  inline T __##letter##add_rn(T a, T b) { return heddle_hip::rounded(a) + heddle_hip::rounded(b); }               \
  inline T __##letter##sub_rn(T a, T b) { return __##letter##add_rn(a, -b); }                                     \
  inline T __##letter##mul_rn(T a, T b) { return heddle_hip::rounded(a * b); }                                    \
  inline T __##letter##div_rn(T a, T b) { return a / b; }                                                         \
  inline T __##letter##rcp_rn(T a) { return 1 / a; }                                                              \
  inline T __##letter##sqrt_rn(T a) { return std::sqrt(a); }                                                      \
  inline T __fma##f##_rn(T a, T b, T c) { return std::fma(a, b, c); }                                             \
  inline T rcbrt##f(T a) { return 1 / std::cbrt(a); }                                                             \
  inline T rhypot##f(T a, T b) { return 1 / std::hypot(a, b); }                                                   \
  inline T norm3d##f(T a, T b, T c) { return std::hypot(std::hypot(a, b), c); }                                   \
  inline T normcdf##f(T a) { return static_cast<T>(std::erfc(-a * M_SQRT1_2) / 2); }                              \
  inline void sincospi##f(T a, T* sine, T* cosine) { *sine = sinpi##f(a), *cosine = cospi##f(a); }                \
  HEDDLE_ROUNDINGS(T, int, int) HEDDLE_ROUNDINGS(T, uint, unsigned) HEDDLE_ROUNDINGS(T, ll, long long)            \
  inline T min(T a, T b) { return std::fmin(a, b); }                                                              \
  inline T max(T a, T b) { return std::fmax(a, b); }
#define HEDDLE_ROUNDINGS(T, name, Integer)                                                                        \
  inline Integer __##T##2##name##_rn(T a) { return heddle_hip::saturated<Integer>(std::nearbyint(a)); }           \
  inline Integer __##T##2##name##_rz(T a) { return heddle_hip::saturated<Integer>(a); }                           \
  inline Integer __##T##2##name##_rd(T a) { return heddle_hip::saturated<Integer>(std::floor(a)); }               \
  inline Integer __##T##2##name##_ru(T a) { return heddle_hip::saturated<Integer>(std::ceil(a)); }                \
  inline T __##name##2##T##_rn(Integer a) { return static_cast<T>(a); }
HEDDLE_REAL_FUNCTIONS(float, f, f)
HEDDLE_REAL_FUNCTIONS(double, d, )
inline float __frsqrt_rn(float a) { return rsqrtf(a); }
inline float __fdividef(float a, float b) { return a / b; }
inline float fdividef(float a, float b) { return a / b; }
inline float __saturatef(float a) { return std::fmin(std::fmax(a, 0.0F), 1.0F); }
inline float __double2float_rn(double a) { return static_cast<float>(a); }

/* For mixed types. One of a single type is std's, so that `using namespace std` leaves no doubt. */
using std::max;
using std::min;
#define HEDDLE_MIXED(name)                                                                                        \
  template <class A, class B, class = heddle_hip::Value<A>, class = heddle_hip::Value<B>,                         \
            class = typename std::enable_if<!std::is_same<A, B>::value>::type>                                    \
  auto name(A a, B b) -> decltype(a + b) { return ::name(static_cast<decltype(a + b)>(a), static_cast<decltype(a + b)>(b)); }
HEDDLE_MIXED(min)
HEDDLE_MIXED(max)

#define HEDDLE_SAME_BITS(name, To, From) inline To name(From a) { return heddle_hip::bits_as<To>(a); }
HEDDLE_SAME_BITS(__float_as_int, int, float) HEDDLE_SAME_BITS(__float_as_uint, unsigned, float)
HEDDLE_SAME_BITS(__int_as_float, float, int) HEDDLE_SAME_BITS(__uint_as_float, float, unsigned)
HEDDLE_SAME_BITS(__double_as_longlong, long long, double) HEDDLE_SAME_BITS(__longlong_as_double, double, long long)
inline int __double2hiint(double a) { return static_cast<int>(__double_as_longlong(a) >> 32); }
inline int __double2loint(double a) { return static_cast<int>(__double_as_longlong(a)); }
inline double __hiloint2double(int high, int low) {
  return heddle_hip::bits_as<double>(uint64_t{static_cast<unsigned>(high)} << 32 | static_cast<unsigned>(low));
}

inline unsigned __popc(unsigned a) { return __builtin_popcount(a); }
inline unsigned __popcll(unsigned long long a) { return __builtin_popcountll(a); }
inline int __clz(int a) { return a == 0 ? 32 : __builtin_clz(a); }
inline int __clzll(long long a) { return a == 0 ? 64 : __builtin_clzll(a); }
inline unsigned __ffs(int a) { return __builtin_ffs(a); }
inline unsigned __ffsll(long long a) { return __builtin_ffsll(a); }
inline unsigned long long __brevll(unsigned long long a) {
  unsigned long long reversed = 0;
  for (int bit = 0; bit < 64; ++bit) reversed = reversed << 1 | (a >> bit & 1);
  return reversed;
}
inline unsigned __brev(unsigned a) { return static_cast<unsigned>(__brevll(a) >> 32); }
inline int __mulhi(int a, int b) { return static_cast<int>(int64_t{a} * b >> 32); }
inline unsigned __umulhi(unsigned a, unsigned b) { return static_cast<unsigned>(uint64_t{a} * b >> 32); }
inline unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
inline int __mul24(int a, int b) { return static_cast<int>(int64_t{static_cast<int>(a * 256U) >> 8} * (static_cast<int>(b * 256U) >> 8)); }
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned choices) {
  unsigned result = 0;
  for (int at = 0; at < 4; ++at) result |= ((uint64_t{high} << 32 | low) >> (choices >> 4 * at & 7) * 8 & 255) << 8 * at;
  return result;
}
/* clang-format on */

template <class T>
T __ldg(const T* address) {
  return *address;
}

/* In nanoseconds, which agrees with the clockRate of hipDeviceProp_t. */
inline long long clock64() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000LL + now.tv_nsec;
}
