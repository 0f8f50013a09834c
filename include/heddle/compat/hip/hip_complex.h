/* HIP's complex numbers. */
#pragma once

#include <math.h>

#ifdef __CUDACC__
#define HEDDLE_COMPLEX static __host__ __device__ inline
typedef float2 hipFloatComplex;
typedef double2 hipDoubleComplex;
#else
#define HEDDLE_COMPLEX static inline
typedef struct __attribute__((aligned(8))) {
  float x, y;
} hipFloatComplex;
typedef struct __attribute__((aligned(16))) {
  double x, y;
} hipDoubleComplex;
#endif
typedef hipFloatComplex hipComplex;

/* The float functions end in f. */
/* clang-format off */
#define HEDDLE_COMPLEX_FUNCTIONS(Z, Real, f)                                                                     \
  HEDDLE_COMPLEX Z make_##Z(Real x, Real y) { Z z; z.x = x; z.y = y; return z; }                                 \
  HEDDLE_COMPLEX Real hipCreal##f(Z z) { return z.x; }                                                           \
  HEDDLE_COMPLEX Real hipCimag##f(Z z) { return z.y; }                                                           \
  HEDDLE_COMPLEX Real hipCsqabs##f(Z z) { return z.x * z.x + z.y * z.y; }                                        \
  HEDDLE_COMPLEX Real hipCabs##f(Z z) { return hypot##f(z.x, z.y); }                                             \
  HEDDLE_COMPLEX Z hipConj##f(Z z) { return make_##Z(z.x, -z.y); }                                               \
  HEDDLE_COMPLEX Z hipCadd##f(Z a, Z b) { return make_##Z(a.x + b.x, a.y + b.y); }                               \
  HEDDLE_COMPLEX Z hipCsub##f(Z a, Z b) { return make_##Z(a.x - b.x, a.y - b.y); }                               \
  HEDDLE_COMPLEX Z hipCmul##f(Z a, Z b) { return make_##Z(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }       \
  HEDDLE_COMPLEX Z hipCfma##f(Z a, Z b, Z c) { return hipCadd##f(hipCmul##f(a, b), c); }                         \
  HEDDLE_COMPLEX Z hipCdiv##f(Z a, Z b) {                                                                        \
    const Real size = hipCabs##f(b);                                                                             \
    return hipCmul##f(make_##Z(a.x / size, a.y / size), make_##Z(b.x / size, -b.y / size));                      \
  }
HEDDLE_COMPLEX_FUNCTIONS(hipFloatComplex, float, f)
HEDDLE_COMPLEX_FUNCTIONS(hipDoubleComplex, double, )
/* clang-format on */

HEDDLE_COMPLEX hipComplex make_hipComplex(float x, float y) { return make_hipFloatComplex(x, y); }
HEDDLE_COMPLEX hipDoubleComplex hipComplexFloatToDouble(hipFloatComplex z) { return make_hipDoubleComplex(z.x, z.y); }
HEDDLE_COMPLEX hipFloatComplex hipComplexDoubleToFloat(hipDoubleComplex z) {
  return make_hipFloatComplex((float)z.x, (float)z.y);
}
