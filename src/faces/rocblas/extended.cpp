#include "faces/rocblas/extended.hpp"

#include "core/operand.hpp"

namespace heddle::flat {
namespace {

constexpr auto no_type = static_cast<Type>(UINT8_MAX);

bool is_blas_type(Type type) {
  return type == Type::f32 || type == Type::f64 || type == Type::c32 || type == Type::c64;
}

bool multiplies(Type in, Type out, Type compute) {
  if (is_16_bit(in) && compute == Type::f32) return out == in || out == Type::f32;
  return compute == out && out == (in == Type::i8 ? Type::i32 : in) && in != Type::bf16 && in != no_type;
}

bool computes(const Routine& routine, const Arguments& p, Type execution, bool may_be_real) {
  if (routine.level == 3) return is_blas_type(execution);
  const Type type = p.x.type;
  if ((!is_16_bit(type) && !is_blas_type(type)) || (routine.has_incy && p.y.type != type)) return false;
  const bool is_reduction = !p.alpha.is_address();
  const Type other = is_reduction ? p.c.type : p.alpha.type();
  if (is_16_bit(type))
    return (other == type || (other == execution && !is_reduction)) &&
           (execution == Type::f32 || (execution == Type::f16 && type == Type::f16));
  if (is_reduction && !routine.has_incy) return other == detail::real_type(type) && execution == other;
  if (is_reduction && type == Type::f32 && other == Type::f64) return execution == Type::f64;
  return execution == type && (other == type || (may_be_real && other == detail::real_type(type)));
}

}  // namespace

Type type_of(rocblas_datatype type) {
  switch (type) {
    case rocblas_datatype_f16_r: return Type::f16;
    case rocblas_datatype_bf16_r: return Type::bf16;
    case rocblas_datatype_f32_r: return Type::f32;
    case rocblas_datatype_f64_r: return Type::f64;
    case rocblas_datatype_f32_c: return Type::c32;
    case rocblas_datatype_f64_c: return Type::c64;
    case rocblas_datatype_i8_r: return Type::i8;
    case rocblas_datatype_i32_r: return Type::i32;
    default: return no_type;
  }
}

rocblas_status forward_ex(rocblas_handle handle, const Routine& routine, Type execution, bool may_be_real,
                          Arguments&& arguments) {
  if (const rocblas_status early = status_before_work(handle)) return early;
  if (!computes(routine, arguments, execution, may_be_real)) return rocblas_status_not_implemented;
  // Of a complex cosine, only the real part counts.
  if (&routine == &routines::any_rot)
    arguments.alpha = {arguments.alpha.address(), detail::real_type(arguments.alpha.type())};
  return forward(handle, "", routine, flat::Arguments(arguments));
}

rocblas_status gemm_ex(rocblas_handle handle, Arguments&& p, Array c, Index ldc) {
  if (const rocblas_status early = status_before_work(handle)) return early;
  if (p.b.type != p.a.type || c.type != p.c.type || !multiplies(p.a.type, p.c.type, p.alpha.type())) {
    if (p.m > 0 && p.n > 0 && p.c.batch.count > 0) return rocblas_status_not_implemented;
    // rocBLAS looks at the sizes first, and with nothing to compute it goes no further.
    p.type = p.a.type = p.b.type = p.c.type = c.type = Type::f32;
    p.alpha = p.beta = 0;
  }
  return attempt([&] {
    routines::gemm.check_options(p);
    run_or_record(handle, p, [c, ldc](const Handle& native, const Arguments& q) {
      if (c.data == q.c.data && ldc == q.ldc) return routines::gemm.run(native, q);
      gemm(native, q.alpha, general_op(q.transa, q.a, q.m, q.k, q.lda), general_op(q.transb, q.b, q.k, q.n, q.ldb),
           q.beta, full(c, q.m, q.n, ldc), full(q.c, q.m, q.n, q.ldc));
    });
  });
}

rocblas_status eigensolve(rocblas_handle handle, rocblas_evect evect, rocblas_fill uplo, Index n, Array a, Index lda,
                          Array values, rocblas_int* info) {
  if (const rocblas_status early = status_before_work(handle)) return early;
  return attempt([&] {
    if (evect != rocblas_evect_original && evect != rocblas_evect_none)
      throw Error(Status::invalid_value, "evect is neither rocblas_evect_original nor rocblas_evect_none");
    check_option(Option::triangle, "uplo", uplo);
    if (n < 0 || lda < n || a.batch.count < 0)
      throw Error(Status::invalid_size, "n or the batch count is negative, or lda is less than n");
    if (a.batch.count > 0 && (info == nullptr || (n > 0 && values.data == nullptr)))
      throw Error(Status::invalid_pointer, "D or info is a null pointer");
    hip::refuse_in_capture(handle->stream, "an eigensolver");
    syev(handle->native, herm(uplo, full(a, n, n, lda)), evect == rocblas_evect_original, vec(values, n, 1), info);
  });
}

}  // namespace heddle::flat
