#include "plan/submit.hpp"
#include "routines/checker.hpp"
#include "routines/routines.hpp"

namespace heddle::detail {
namespace {

void check_types(const Checker& check, const Matmul& call) {
  check.same_type("B", call.b.type, "A", call.a.type);
  const Type result = call.a.type == Type::i8 ? Type::i32 : call.a.type;
  if (call.c.type != result) {
    check.refuse(Status::invalid_value, "C is ", name_of(call.c.type), ", but the product of ", name_of(call.a.type),
                 " matrices is ", name_of(result));
  }
  if (call.c.conjugated) check.refuse(Status::invalid_value, "C is conjugated; conjugate A, B, alpha and beta instead");
}

void check_shapes(const Checker& check, const Operand& a, const Operand& b, const Operand& c) {
  if (a.cols != b.rows) {
    check.refuse(Status::invalid_size, "A has ", a.cols, " columns, but B has ", b.rows, " rows; they must be equal");
  }
  if (c.rows != a.rows || c.cols != b.cols) {
    check.refuse(Status::invalid_size, "C is ", c.rows, " by ", c.cols, ", but A times B is ", a.rows, " by ", b.cols);
  }
}

// The same product, as C^T = B^T A^T.
Matmul transposed(const Matmul& call) {
  return {call.routine,        call.math, call.alpha,          call.b.transposed(),
          call.a.transposed(), call.beta, call.c.transposed(), true};
}

}  // namespace

std::string_view gemm(const Settings& settings, Scalar alpha, ConstMatrix a, ConstMatrix b, Scalar beta, Matrix c) {
  const Checker check(Routine::gemm);
  Matmul call{.routine = Routine::gemm,
              .math = settings.math,
              .a = check.operand("A", "lda", a),
              .b = check.operand("B", "ldb", b),
              .c = check.operand("C", "ldc", c)};
  check_types(check, call);
  check_shapes(check, call.a, call.b, call.c);
  if (call.c.empty()) return no_kernel;

  call.beta = check.coefficient("beta", beta, c.type, settings.pointer_mode);
  if (call.k() > 0) call.alpha = check.coefficient("alpha", alpha, c.type, settings.pointer_mode);
  if (call.alpha.is(0)) {
    if (call.beta.is(1)) return no_kernel;
    call.a.cols = call.b.rows = 0;
  } else {
    check.pointer("A", a.data, a.type);
    check.pointer("B", b.data, b.type);
    if (c.data == a.data || c.data == b.data) {
      check.refuse(Status::invalid_pointer, "C is the same memory as ", c.data == a.data ? "A" : "B",
                   "; a product cannot be made in place");
    }
  }
  check.pointer("C", c.data, c.type);
  return submit(*settings.queue, c.is_transposed ? transposed(call) : call);
}

}  // namespace heddle::detail
