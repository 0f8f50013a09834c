#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <heddle/export.hpp>
#include <heddle/float16.hpp>
#include <string_view>
#include <type_traits>

namespace heddle {

/// Sizes, leading dimensions and increments, counted in elements.
using Index = std::int64_t;

/// An element type as a run-time value.
enum class Type : std::uint8_t { f16, bf16, f32, f64, c32, c64, i8, i32 };

using f32 = float;
using f64 = double;
using c32 = std::complex<float>;
using c64 = std::complex<double>;
using i8 = std::int8_t;
using i32 = std::int32_t;

/// Specialise this to pass arrays of a type of your own that is laid out like one of heddle's.
template <class T>
struct TypeOf;
// clang-format off
template <> struct TypeOf<f16> : std::integral_constant<Type, Type::f16> {};
template <> struct TypeOf<bf16> : std::integral_constant<Type, Type::bf16> {};
template <> struct TypeOf<f32> : std::integral_constant<Type, Type::f32> {};
template <> struct TypeOf<f64> : std::integral_constant<Type, Type::f64> {};
template <> struct TypeOf<c32> : std::integral_constant<Type, Type::c32> {};
template <> struct TypeOf<c64> : std::integral_constant<Type, Type::c64> {};
template <> struct TypeOf<i8> : std::integral_constant<Type, Type::i8> {};
template <> struct TypeOf<i32> : std::integral_constant<Type, Type::i32> {};
// clang-format on

template <class T>
concept Element = requires { TypeOf<std::remove_const_t<T>>::value; };

template <Element T>
inline constexpr Type type_of = TypeOf<std::remove_const_t<T>>::value;

/// Bytes in one element.
constexpr Index size_of(Type type) {
  switch (type) {
    case Type::i8: return 1;
    case Type::f16:
    case Type::bf16: return 2;
    case Type::f32:
    case Type::i32: return 4;
    case Type::f64:
    case Type::c32: return 8;
    case Type::c64: return 16;
  }
  return 0;
}

constexpr bool is_complex(Type type) { return type == Type::c32 || type == Type::c64; }
constexpr bool is_integer(Type type) { return type == Type::i8 || type == Type::i32; }

/// How FP32 and FP64 products may be computed. docs/accuracy.md has the bounds.
enum class Math : std::uint8_t {
  automatic,  ///< Tensor-core emulation is allowed, inside the error bound of plain arithmetic.
  ieee,       ///< Only multiply-adds of the operands' own type.
  tf32,       ///< As `automatic`, and FP32 operands may also be rounded to TF32.
};

/// "f32", "c64" and so on.
HEDDLE_API std::string_view name_of(Type type);
/// "auto", "ieee" or "tf32".
HEDDLE_API std::string_view name_of(Math math);

/// The inverses of name_of. An unknown name throws, listing the known ones.
HEDDLE_API Type type_named(std::string_view name);
HEDDLE_API Math math_named(std::string_view name);

}  // namespace heddle
