/// The environment variables by which users steer NVIDIA's libraries.
#pragma once

#include <heddle/types.hpp>

#include "core/operand.hpp"
#include "core/process.hpp"

namespace heddle::detail {

/// Whether cuBLAS multiplies FP32 operands as TF32, whatever a program asks.
inline bool is_tf32_forced() {
  static const bool forced = environment("NVIDIA_TF32_OVERRIDE") == "1";
  return forced;
}

/// Whether they make cuBLAS compute in this type by something other than plain arithmetic.
inline bool changes_cublas_arithmetic(Type type) {
  const auto is_on = [](const char* name) { return !environment(name).empty() && environment(name) != "0"; };
  static const bool changes_single = is_on("NVIDIA_TF32_OVERRIDE") || is_on("CUBLAS_EMULATE_SINGLE_PRECISION");
  static const bool changes_double = is_on("CUBLAS_EMULATE_DOUBLE_PRECISION");
  return (real_type(type) == Type::f32 && changes_single) || (real_type(type) == Type::f64 && changes_double);
}

/// The math mode for a product of this type, restricted by those variables.
inline Math allowed_math(Math wanted, Type type) {
  static const bool bars_tf32 = environment("NVIDIA_TF32_OVERRIDE") == "0";
  static const bool bars_single = environment("CUBLAS_EMULATE_SINGLE_PRECISION") == "0";
  static const bool bars_double = environment("CUBLAS_EMULATE_DOUBLE_PRECISION") == "0";
  if (wanted == Math::tf32 && type == Type::f32 && !bars_tf32) return wanted;
  const bool bars_emulation =
      (real_type(type) == Type::f32 && bars_single) || (real_type(type) == Type::f64 && bars_double);
  return wanted == Math::ieee || bars_emulation ? Math::ieee : Math::automatic;
}

}  // namespace heddle::detail
