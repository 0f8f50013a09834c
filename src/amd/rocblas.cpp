// The calls of rocBLAS.

#include <rocblas/rocblas.h>

#include <atomic>

#include "amd/library.hpp"
#include "core/process.hpp"
#include "gpu/vendor/library.hpp"
#include "gpu/vendor/routines.hpp"

// Before HIP 6, these are macros that forward to the functions.
#undef rocblas_gemm_ex
#undef rocblas_gemm_strided_batched_ex

namespace heddle::detail::gpu::vendor {
namespace {

struct Rocblas {
  AmdLibrary library{"librocblas.so.5", "librocblas.so.4", "librocblas.so.3", "librocblas.so.0"};
  HEDDLE_FUNCTION(rocblas_create_handle);
  HEDDLE_FUNCTION(rocblas_set_atomics_mode);
  HEDDLE_FUNCTION(rocblas_set_stream);
  HEDDLE_FUNCTION(rocblas_set_workspace);
  HEDDLE_FUNCTION(rocblas_set_pointer_mode);
  HEDDLE_FUNCTION(rocblas_status_to_string);
  HEDDLE_FUNCTION(rocblas_gemm_ex);
  HEDDLE_FUNCTION(rocblas_gemm_strided_batched_ex);
  HEDDLE_TYPED(syrks, rocblas_ssyrk, rocblas_dsyrk, rocblas_csyrk, rocblas_zsyrk);
  HEDDLE_TYPED(herks, rocblas_ssyrk, rocblas_dsyrk, rocblas_cherk, rocblas_zherk);
  HEDDLE_TYPED(syr2ks, rocblas_ssyr2k, rocblas_dsyr2k, rocblas_csyr2k, rocblas_zsyr2k);
  HEDDLE_TYPED(her2ks, rocblas_ssyr2k, rocblas_dsyr2k, rocblas_cher2k, rocblas_zher2k);
};

constinit std::atomic<bool> missing{false};

const Rocblas& rocblas() {
  static const Rocblas& opened = *[] {
    const auto* made = new Rocblas;
    missing = !made->library.has_all();
    // This runs before rocBLAS's destructors.
    std::atexit([] { missing = true; });
    return made;
  }();
  return opened;
}

void check_status(rocblas_status status) {
  // These two are not in the older headers.
  constexpr int excluded_from_build = 14;
  constexpr int arch_mismatch = 15;
  switch (static_cast<int>(status)) {
    case rocblas_status_success:
    case rocblas_status_perf_degraded: return;
    case rocblas_status_not_implemented:
    case rocblas_status_invalid_size:
    case rocblas_status_invalid_value:
    case rocblas_status_memory_error:
    case excluded_from_build:
    case arch_mismatch: throw Declined();
    default: fail(Status::device_failure, "rocBLAS reports: ", rocblas().rocblas_status_to_string(status));
  }
}

rocblas_datatype data_type_of(Type type) {
  switch (type) {
    case Type::f16: return rocblas_datatype_f16_r;
    case Type::bf16: return rocblas_datatype_bf16_r;
    case Type::f32: return rocblas_datatype_f32_r;
    case Type::f64: return rocblas_datatype_f64_r;
    case Type::c32: return rocblas_datatype_f32_c;
    case Type::c64: return rocblas_datatype_f64_c;
    case Type::i8: return rocblas_datatype_i8_r;
    case Type::i32: break;
  }
  return rocblas_datatype_i32_r;
}

rocblas_handle own(void* handle) { return static_cast<rocblas_handle>(handle); }
rocblas_fill fill_of(const Stored& x) { return x.fill(rocblas_fill_lower, rocblas_fill_upper); }
rocblas_operation op_of(const Stored& x) {
  return x.op(rocblas_operation_none, rocblas_operation_transpose, rocblas_operation_conjugate_transpose);
}

// `second` is B and its leading dimension, if the update has them.
void update(const auto& symmetric, const auto& hermitian, void* handle, const Arguments& given, auto... second) {
  const Operand& c = given.c.matrix;
  const auto run = [&](const auto& routines) {
    return routines(c.type, own(handle), fill_of(given.c), op_of(given.a), given.n, given.k, Untyped{given.alpha},
                    Untyped{given.a.matrix.data}, given.a.ld(), second..., Untyped{given.beta}, Untyped{c.data},
                    given.c.ld());
  };
  check_status(is_hermitian(c) ? run(hermitian) : run(symmetric));
}

}  // namespace

bool open_library() { return rocblas(), !missing; }
bool is_missing() { return missing.load(std::memory_order_relaxed); }

// Its default mode has no reduced precision, and heddle asks for no other.
bool keeps_arithmetic(const Matmul& /*call*/) { return true; }
// With none, a handle would use memory of its own, on two streams at once.
bool needs_workspace(const Matmul& /*call*/, const Chip& /*chip*/) { return true; }

void* create_handle(bool /*is_first*/) {
  rocblas_handle made = nullptr;
  if (rocblas().rocblas_create_handle(&made) != rocblas_status_success) return nullptr;
  // Atomic sums would not repeat.
  rocblas().rocblas_set_atomics_mode(made, rocblas_atomics_not_allowed);
  return made;
}

void attach(void* handle, hipStream_t stream, std::span<std::byte> workspace, bool has_scalars_on_device) {
  const auto mode = has_scalars_on_device ? rocblas_pointer_mode_device : rocblas_pointer_mode_host;
  check_status(rocblas().rocblas_set_stream(own(handle), stream));
  check_status(rocblas().rocblas_set_workspace(own(handle), workspace.data(), workspace.size()));
  check_status(rocblas().rocblas_set_pointer_mode(own(handle), mode));
}

// A change of stream asks HIP about the old one, which might be destroyed by then.
void detach(void* handle) { rocblas().rocblas_set_stream(own(handle), nullptr); }

void gemm(void* handle, const Arguments& given) {
  const auto& [a, b, c, m, n, k, batch, math, alpha, beta] = given;
  const rocblas_datatype in = data_type_of(a.matrix.type);
  const rocblas_datatype out = data_type_of(c.matrix.type);
  const rocblas_datatype sums = size_of(c.matrix.type) == 2 ? rocblas_datatype_f32_r : out;
  if (batch == 1) {
    return check_status(rocblas().rocblas_gemm_ex(own(handle), op_of(a), op_of(b), m, n, k, alpha, a.matrix.data, in,
                                                  a.ld(), b.matrix.data, in, b.ld(), beta, c.matrix.data, out, c.ld(),
                                                  c.matrix.data, out, c.ld(), sums, rocblas_gemm_algo_standard, 0, 0));
  }
  check_status(rocblas().rocblas_gemm_strided_batched_ex(
      own(handle), op_of(a), op_of(b), m, n, k, alpha, a.matrix.data, in, a.ld(), a.matrix.batch_stride, b.matrix.data,
      in, b.ld(), b.matrix.batch_stride, beta, c.matrix.data, out, c.ld(), c.matrix.batch_stride, c.matrix.data, out,
      c.ld(), c.matrix.batch_stride, batch, sums, rocblas_gemm_algo_standard, 0, 0));
}

void syrk(void* handle, const Arguments& given) { update(rocblas().syrks, rocblas().herks, handle, given); }
void syr2k(void* handle, const Arguments& given) {
  update(rocblas().syr2ks, rocblas().her2ks, handle, given, Untyped{given.b.matrix.data}, given.b.ld());
}

}  // namespace heddle::detail::gpu::vendor
