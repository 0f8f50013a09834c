/* HIP's complex numbers. */
#pragma once

#include <hip/hip_vector_types.h>
#include <math.h>

#define HEDDLE_COMPLEX static HEDDLE_ANYWHERE inline

#ifdef __cplusplus
/* It has the members of hipBLAS's complex types too. */
template <class Real, class Pair>
struct HeddleComplex : Pair {
  HeddleComplex() = default;
  HEDDLE_ANYWHERE constexpr HeddleComplex(Real re, Real im = 0) : Pair{re, im} {}
  HEDDLE_ANYWHERE constexpr HeddleComplex(Pair parts) : Pair(parts) {}

  HEDDLE_ANYWHERE constexpr Real real() const { return this->x; }
  HEDDLE_ANYWHERE constexpr Real imag() const { return this->y; }
  HEDDLE_ANYWHERE void real(Real value) { this->x = value; }
  HEDDLE_ANYWHERE void imag(Real value) { this->y = value; }
};
typedef HeddleComplex<float, float2> hipFloatComplex;
typedef HeddleComplex<double, double2> hipDoubleComplex;
#else
typedef float2 hipFloatComplex;
typedef double2 hipDoubleComplex;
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

#ifdef __cplusplus
#define HEDDLE_COMPLEX_OPERATOR(Z, op, function)                        \
  HEDDLE_COMPLEX Z operator op(Z a, Z b) { return function(a, b); }     \
  HEDDLE_COMPLEX Z& operator op##=(Z& a, Z b) { return a = a op b; }
#define HEDDLE_COMPLEX_OPERATORS(Z, Real, f)                                                  \
  HEDDLE_COMPLEX_OPERATOR(Z, +, hipCadd##f) HEDDLE_COMPLEX_OPERATOR(Z, -, hipCsub##f)         \
  HEDDLE_COMPLEX_OPERATOR(Z, *, hipCmul##f) HEDDLE_COMPLEX_OPERATOR(Z, /, hipCdiv##f)         \
  HEDDLE_COMPLEX Z operator*(Z a, Real b) { return Z(a.x * b, a.y * b); }                     \
  HEDDLE_COMPLEX Z operator*(Real a, Z b) { return b * a; }                                   \
  HEDDLE_COMPLEX Z operator/(Z a, Real b) { return Z(a.x / b, a.y / b); }                     \
  HEDDLE_COMPLEX Z operator-(Z a) { return Z(-a.x, -a.y); }                                   \
  HEDDLE_COMPLEX bool operator==(Z a, Z b) { return a.x == b.x && a.y == b.y; }               \
  HEDDLE_COMPLEX bool operator!=(Z a, Z b) { return !(a == b); }
HEDDLE_COMPLEX_OPERATORS(hipFloatComplex, float, f)
HEDDLE_COMPLEX_OPERATORS(hipDoubleComplex, double, )
#endif
/* clang-format on */

HEDDLE_COMPLEX hipComplex make_hipComplex(float x, float y) { return make_hipFloatComplex(x, y); }
HEDDLE_COMPLEX hipDoubleComplex hipComplexFloatToDouble(hipFloatComplex z) { return make_hipDoubleComplex(z.x, z.y); }
HEDDLE_COMPLEX hipFloatComplex hipComplexDoubleToFloat(hipDoubleComplex z) {
  return make_hipFloatComplex((float)z.x, (float)z.y);
}
