/* HIP's short vectors, and dim3. They have CUDA's names and layouts, and are CUDA's own if its headers came first. */
#pragma once

#include <hip/hip_common.h>

/* clang-format off */
#define HEDDLE_EACH_VECTOR(X)                                                                                      \
  X(char, signed char) X(uchar, unsigned char) X(short, short) X(ushort, unsigned short) X(int, int)               \
  X(uint, unsigned) X(long, long) X(ulong, unsigned long) X(longlong, long long) X(ulonglong, unsigned long long)  \
  X(float, float) X(double, double)

#ifndef __VECTOR_TYPES_H__
/* If CUDA's headers come later, they use these. */
#define __VECTOR_TYPES_H__
#define __VECTOR_FUNCTIONS_H__

#ifdef __cplusplus
#define HEDDLE_CONSTRUCTORS(V, all, parameters, ...) \
  V() = default;                                     \
  constexpr V parameters : __VA_ARGS__ {}            \
  all
#else
#define HEDDLE_CONSTRUCTORS(...)
#endif
#define HEDDLE_VECTOR(V, T, bytes, members, all, parameters, values, ...)                      \
  typedef struct __attribute__((aligned((bytes) < 16 ? (bytes) : 16))) V {                     \
    T members;                                                                                 \
    HEDDLE_CONSTRUCTORS(V, all, parameters, __VA_ARGS__)                                       \
  } V;                                                                                         \
  static inline V make_##V parameters { const V made = {HEDDLE_LIST values}; return made; }
#define HEDDLE_LIST(...) __VA_ARGS__
#define HEDDLE_VECTORS(name, T)                                                                                    \
  HEDDLE_VECTOR(name##1, T, sizeof(T), x, , (T a), (a), x(a))                                                      \
  HEDDLE_VECTOR(name##2, T, 2 * sizeof(T), x; T y, explicit constexpr name##2(T a) : name##2(a, a) {},             \
                (T a, T b), (a, b), x(a), y(b))                                                                    \
  HEDDLE_VECTOR(name##3, T, sizeof(T), x; T y; T z, explicit constexpr name##3(T a) : name##3(a, a, a) {},         \
                (T a, T b, T c), (a, b, c), x(a), y(b), z(c))                                                      \
  HEDDLE_VECTOR(name##4, T, 4 * sizeof(T), x; T y; T z; T w, explicit constexpr name##4(T a) : name##4(a, a, a, a) {}, \
                (T a, T b, T c, T d), (a, b, c, d), x(a), y(b), z(c), w(d))
HEDDLE_EACH_VECTOR(HEDDLE_VECTORS)

typedef struct dim3 {
  unsigned x, y, z;
#ifdef __cplusplus
  constexpr dim3(unsigned a = 1, unsigned b = 1, unsigned c = 1) : x(a), y(b), z(c) {}
  constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  constexpr operator uint3() const { return {x, y, z}; }
#endif
} dim3;
#endif

#ifdef __cplusplus
namespace heddle_hip {

/* `Same` is V, if that is a vector. */
template <class V> struct Vector {};
#define HEDDLE_TRAITS(V, T, count) \
  template <> struct Vector<V> { typedef V Same; typedef T Item; static constexpr int size = count; };
#define HEDDLE_ALL_TRAITS(name, T) \
  HEDDLE_TRAITS(name##1, T, 1) HEDDLE_TRAITS(name##2, T, 2) HEDDLE_TRAITS(name##3, T, 3) HEDDLE_TRAITS(name##4, T, 4)
#ifdef __CUDACC__
#pragma nv_diag_suppress 1444 /* CUDA 13 deprecates its vectors of 32 bytes. */
#endif
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
HEDDLE_EACH_VECTOR(HEDDLE_ALL_TRAITS)
#pragma GCC diagnostic pop

template <class V>
struct Items {
  typename Vector<V>::Item at[Vector<V>::size];

  HEDDLE_ANYWHERE Items(const V& v) { __builtin_memcpy(at, &v, sizeof(V)); }
  HEDDLE_ANYWHERE Items(typename Vector<V>::Item all) { for (auto& item : at) item = all; }
  HEDDLE_ANYWHERE V whole() const { V v; __builtin_memcpy(static_cast<void*>(&v), at, sizeof(V)); return v; }
};

}  // namespace heddle_hip

/* Element by element. They are templates, so that a program's own take their place. */
#define HEDDLE_OPERATOR_ON(op, A, B)                                                          \
  template <class V> HEDDLE_ANYWHERE typename heddle_hip::Vector<V>::Same operator op(A a, B b) { \
    heddle_hip::Items<V> left(a), right(b);                                                   \
    for (int e = 0; e < heddle_hip::Vector<V>::size; ++e) left.at[e] = left.at[e] op right.at[e]; \
    return left.whole();                                                                      \
  }
#define HEDDLE_OPERATOR(op)                                                                   \
  HEDDLE_OPERATOR_ON(op, const V&, const V&)                                                  \
  HEDDLE_OPERATOR_ON(op, const V&, typename heddle_hip::Vector<V>::Item)                      \
  HEDDLE_OPERATOR_ON(op, typename heddle_hip::Vector<V>::Item, const V&)                      \
  template <class V, class B> HEDDLE_ANYWHERE typename heddle_hip::Vector<V>::Same& operator op##=(V& a, const B& b) { \
    return a = a op b;                                                                        \
  }
HEDDLE_OPERATOR(+) HEDDLE_OPERATOR(-) HEDDLE_OPERATOR(*) HEDDLE_OPERATOR(/) HEDDLE_OPERATOR(%)
HEDDLE_OPERATOR(&) HEDDLE_OPERATOR(|) HEDDLE_OPERATOR(^) HEDDLE_OPERATOR(<<) HEDDLE_OPERATOR(>>)

template <class V> HEDDLE_ANYWHERE typename heddle_hip::Vector<V>::Same operator-(const V& a) { return a * -1; }
template <class V, class = typename heddle_hip::Vector<V>::Same>
HEDDLE_ANYWHERE bool operator==(const V& a, const V& b) {
  const heddle_hip::Items<V> left(a), right(b);
  for (int e = 0; e < heddle_hip::Vector<V>::size; ++e) if (left.at[e] != right.at[e]) return false;
  return true;
}
template <class V, class = typename heddle_hip::Vector<V>::Same>
HEDDLE_ANYWHERE bool operator!=(const V& a, const V& b) { return !(a == b); }
#endif
/* clang-format on */
