/// Element arithmetic, the same on the host and on the GPU.
#pragma once

#include <cmath>
#include <cstdint>
#include <heddle/types.hpp>
#include <limits>
#include <type_traits>

#include "core/call.hpp"
#include "core/portable.hpp"

namespace heddle::detail {

/// Laid out like std::complex, but with BLAS's plain multiplication, and usable in kernels.
template <class Real>
struct Complex {
  Real re;
  Real im;
};

template <class T>
inline constexpr bool complex_number = false;
template <class Real>
inline constexpr bool complex_number<Complex<Real>> = true;

template <class T>
inline constexpr bool half_number = std::is_same_v<T, f16> || std::is_same_v<T, bf16>;

/// The type that arithmetic on T is done in. It is unsigned for integers, so that overflow wraps.
template <class T>
using Wide = std::conditional_t<half_number<T>, float, std::conditional_t<std::is_integral_v<T>, std::uint32_t, T>>;

/// Calls f(T{}) with the kernels' type for `type`.
template <class F>
decltype(auto) with_type(Type type, F f) {
  switch (type) {
    case Type::f16: return f(f16{});
    case Type::bf16: return f(bf16{});
    case Type::f32: return f(f32{});
    case Type::f64: return f(f64{});
    case Type::c32: return f(Complex<float>{});
    case Type::c64: return f(Complex<double>{});
    case Type::i8: return f(i8{});
    case Type::i32: break;
  }
  return f(i32{});
}

/// As with_type, for the four types that every routine takes.
template <class F>
decltype(auto) with_blas_type(Type type, F f) {
  switch (type) {
    case Type::f32: return f(f32{});
    case Type::f64: return f(f64{});
    case Type::c32: return f(Complex<float>{});
    default: return f(Complex<double>{});
  }
}

/// Calls f(T{}, Out{}) with the types of a product's operands and of its result.
template <class F>
decltype(auto) with_product_types(Type operands, Type result, F f) {
  return with_type(operands, [&]<class T>(T) {
    if constexpr (half_number<T>) {
      if (result == Type::f32) return f(T{}, f32{});
    }
    return f(T{}, std::conditional_t<std::is_same_v<T, i8>, i32, T>{});
  });
}

template <class T>
HEDDLE_HD Wide<T> widen(T x) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<T, f16>) {
    float wide;
    asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(x.bits));
    return wide;
  }
#endif
  return static_cast<Wide<T>>(x);
}

template <class T>
HEDDLE_HD T narrow(Wide<T> x) {
#ifdef __CUDA_ARCH__
  if constexpr (half_number<T>) {
    T half{};
    // NOLINTNEXTLINE(bugprone-branch-clone): the asm differs.
    if constexpr (std::is_same_v<T, f16>) {
      asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half.bits) : "f"(x));
    } else {
      asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(half.bits) : "f"(x));
    }
    return half;
  }
#endif
  return static_cast<T>(x);
}

/// a b + c. A GPU always fuses it. The host does where the processor can.
template <class W>
HEDDLE_HD W multiply_add(W a, W b, W c) {
  if constexpr (complex_number<W>) {
    return {multiply_add(-a.im, b.im, multiply_add(a.re, b.re, c.re)),
            multiply_add(a.im, b.re, multiply_add(a.re, b.im, c.im))};
  } else {
#ifdef HEDDLE_ON_GPU
    if constexpr (std::is_floating_point_v<W>) return fma(a, b, c);
#endif
    return a * b + c;
  }
}

template <class W>
HEDDLE_HD W multiply(W a, W b) {
  if constexpr (complex_number<W>) {
    return {multiply_add(-a.im, b.im, a.re * b.re), multiply_add(a.im, b.re, a.re * b.im)};
  } else {
    return a * b;
  }
}

/// factor x. A real factor scales a complex x's parts separately, so that an Inf in one leaves the other alone.
template <class W>
HEDDLE_HD W times(W factor, W x) {
  if constexpr (complex_number<W>) {
    if (factor.im == 0) return {factor.re * x.re, factor.re * x.im};
  }
  return multiply(factor, x);
}

/// a + b, never fused with a preceding product. nvcc could otherwise fuse it in some kernels and not in others.
/// The other compilers are told to fuse nothing.
template <class W>
HEDDLE_HD W plus(W a, W b) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<W, float>) return __fadd_rn(a, b);
  if constexpr (std::is_same_v<W, double>) return __dadd_rn(a, b);
#endif
  if constexpr (complex_number<W>) {
    return {plus(a.re, b.re), plus(a.im, b.im)};
  } else {
    return a + b;
  }
}

template <class Real>
HEDDLE_HD Complex<Real> operator+(Complex<Real> a, Complex<Real> b) {
  return {a.re + b.re, a.im + b.im};
}

template <class Real>
HEDDLE_HD Complex<Real> operator-(Complex<Real> a) {
  return {-a.re, -a.im};
}

template <class Real>
HEDDLE_HD Complex<Real> operator-(Complex<Real> a, Complex<Real> b) {
  return a + -b;
}

/// A power of two that moves a magnitude well inside the floating-point range, or 1 if it is there already.
template <class Real>
HEDDLE_HD Real range_scale_for(Real size) {
  constexpr auto edge = static_cast<Real>(sizeof(Real) == 4 ? 0x1p50 : 0x1p400);
  constexpr auto factor = static_cast<Real>(sizeof(Real) == 4 ? 0x1p100 : 0x1p700);
  if (size > edge) return 1 / factor;
  return size < 1 / edge ? factor : 1;
}

template <class Real>
HEDDLE_HD Real largest_part(Complex<Real> x) {
  return std::fmax(std::fabs(x.re), std::fabs(x.im));
}

/// a / b. The complex case is Smith's, which never squares b, on operands that are scaled away from the range's ends.
template <class W>
HEDDLE_HD W divide(W a, W b) {
  if constexpr (complex_number<W>) {
    const auto a_scale = range_scale_for(largest_part(a));
    const auto b_scale = range_scale_for(largest_part(b));
    a = {a.re * a_scale, a.im * a_scale};
    b = {b.re * b_scale, b.im * b_scale};
    // Unequal scales move the quotient in the same direction, so the intermediate value cannot overflow unless the
    // result does.
    const auto unscaled = [&](auto x) { return a_scale == b_scale ? x : x * b_scale / a_scale; };
    if (std::fabs(b.re) < std::fabs(b.im)) {
      a = {a.im, -a.re};
      b = {b.im, -b.re};
    }
    const auto ratio = b.im / b.re;
    const auto size = b.re + b.im * ratio;
    return {unscaled((a.re + a.im * ratio) / size), unscaled((a.im - a.re * ratio) / size)};
  } else {
    return a / b;
  }
}

/// The real part for 0, and the imaginary for 1. A real number is its own.
template <class T>
HEDDLE_HD auto part_of(T x, int part) {
  if constexpr (complex_number<T>) {
    return part == 0 ? x.re : x.im;
  } else {
    return x;
  }
}

/// |re| + |im|.
template <class T>
HEDDLE_HD auto sum_of_parts(T x) {
  if constexpr (complex_number<T>) {
    return std::fabs(x.re) + std::fabs(x.im);
  } else {
    return std::fabs(x);
  }
}

/// Whether a reciprocal is so far inside the range that multiplying by it is as good as dividing.
template <class T>
HEDDLE_HD bool is_ordinary(T reciprocal) {
  const auto size = sum_of_parts(reciprocal);
  using Limits = std::numeric_limits<std::remove_const_t<decltype(size)>>;
  return size >= Limits::min() / Limits::epsilon() && size <= Limits::max();
}

template <class W>
HEDDLE_HD W one() {
  if constexpr (complex_number<W>) {
    return {1, 0};
  } else {
    return 1;
  }
}

template <class W>
HEDDLE_HD W real_part_if(bool drop_imaginary, W x) {
  if constexpr (complex_number<W>) x.im = drop_imaginary ? 0 : x.im;
  return x;
}

template <class W>
HEDDLE_HD W conjugate_if(bool conjugate, W x) {
  if constexpr (complex_number<W>) x.im = conjugate ? -x.im : x.im;
  return x;
}

template <class W>
HEDDLE_HD bool equals(W x, int value) {
  if constexpr (complex_number<W>) {
    return equals(x.re, value) && x.im == 0;
  } else {
    return x == static_cast<W>(value);
  }
}

/// The coefficient as a value, read from its address if it has one.
HEDDLE_HD Coefficient resolved(const Coefficient& c) {
  if (c.address == nullptr) return c;
  Coefficient value{nullptr, c.type};
  const auto* singles = static_cast<const float*>(c.address);
  const auto* doubles = static_cast<const double*>(c.address);
  switch (c.type) {
    case Type::f16: value.re = widen(*static_cast<const f16*>(c.address)); break;
    case Type::bf16: value.re = widen(*static_cast<const bf16*>(c.address)); break;
    case Type::c32: value.im = singles[1]; [[fallthrough]];
    case Type::f32: value.re = singles[0]; break;
    case Type::c64: value.im = doubles[1]; [[fallthrough]];
    case Type::f64: value.re = doubles[0]; break;
    case Type::i8: value.re = *static_cast<const i8*>(c.address); break;
    case Type::i32: value.re = *static_cast<const i32*>(c.address); break;
  }
  if (c.op == ScalarOp::gate) return constant(value.is(0) ? 0 : c.re);
  if (c.op == ScalarOp::conjugate) value.im = -value.im;
  return value;
}

template <class W>
HEDDLE_HD W value_of(const Coefficient& coefficient) {
  const Coefficient c = resolved(coefficient);
  if constexpr (complex_number<W>) {
    return {static_cast<decltype(W::re)>(c.re), static_cast<decltype(W::im)>(c.im)};
  } else if constexpr (std::is_integral_v<W>) {
    return static_cast<W>(static_cast<i32>(c.re));
  } else {
    return static_cast<W>(c.re);
  }
}

}  // namespace heddle::detail
