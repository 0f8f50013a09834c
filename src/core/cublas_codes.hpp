/// The numbers of cuBLAS's and cuSOLVER's interfaces that heddle uses. Tests hold them to those libraries' headers.
#pragma once

#include <heddle/types.hpp>

namespace heddle::detail::cublas {

/// For ReentryGuard. cuBLAS and cuBLASLt count as one interface.
struct Interface;

enum Outcome {
  success = 0,
  alloc_failed = 3,
  invalid_value = 7,
  arch_mismatch = 8,
  execution_failed = 13,
  not_supported = 15
};
enum Algorithm { default_algorithm = -1 };
enum DataType { r_32f = 0, r_64f = 1, r_16f = 2, r_8i = 3, c_32f = 4, c_64f = 5, r_32i = 10, r_16bf = 14 };
enum Compute { compute_16f = 64, compute_32f = 68, compute_64f = 70, compute_32i = 72, compute_tf32 = 77 };
enum Operation { op_n = 0, op_t = 1, op_c = 2 };
enum MathMode { default_math = 0, no_reduced_precision_reduction = 16 };
enum Pointers { on_host = 0, on_device = 1 };
enum Fill { fill_lower = 0, fill_upper = 1, fill_full = 2 };
enum Epilogue { no_epilogue = 1, bias_epilogue = 4 };
enum Order { by_columns = 0, by_rows = 1 };

enum LayoutAttribute {
  layout_type = 0,
  layout_order = 1,
  layout_rows = 2,
  layout_cols = 3,
  layout_ld = 4,
  layout_batch = 5,
  layout_stride = 6,
  layout_plane_offset = 7,
  layout_batch_mode = 8
};

enum MatmulAttribute {
  matmul_compute = 0,
  matmul_scale_type = 1,
  matmul_pointer_mode = 2,
  matmul_transa = 3,
  matmul_transb = 4,
  matmul_transc = 5,
  matmul_fill = 6,
  matmul_epilogue = 7,
  matmul_bias = 8,
  matmul_sm_target = 15,
  matmul_a_scale = 17,
  matmul_b_scale = 18,
  matmul_c_scale = 19,
  matmul_d_scale = 20,
  matmul_amax = 21,
  matmul_bias_type = 26
};

constexpr DataType data_type_of(Type type) {
  switch (type) {
    case Type::f16: return r_16f;
    case Type::bf16: return r_16bf;
    case Type::f32: return r_32f;
    case Type::f64: return r_64f;
    case Type::c32: return c_32f;
    case Type::c64: return c_64f;
    case Type::i8: return r_8i;
    case Type::i32: break;
  }
  return r_32i;
}

/// For operands of this type, with sums of at least 32 bits.
constexpr Compute compute_type_of(Type type) {
  if (is_integer(type)) return compute_32i;
  return type == Type::f64 || type == Type::c64 ? compute_64f : compute_32f;
}

}  // namespace heddle::detail::cublas

namespace heddle::detail::cusolver {

enum Outcome { success = 0, execution_failed = 6 };
enum Job { with_vectors = 1 };
enum MathMode { default_math = 1 };

}  // namespace heddle::detail::cusolver
