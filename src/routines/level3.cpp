#include <optional>

#include "plan/compose.hpp"
#include "routines/call.hpp"
#include "routines/gemm_fast_path.hpp"
#include "routines/prepared.hpp"

namespace heddle {

using namespace detail;

namespace {

Argument full_matrix(Call& call, const char* name, ConstMatrix view) {
  const Argument a = call.matrix(name, view);
  call.full_storage(a, view);
  return a;
}

Argument mirror_of(Argument a, const Argument& c) {
  static_cast<Operand&>(a) = a.transposed().conjugated_if(c.structure == Structure::hermitian);
  return a;
}

// The remaining checks of C = alpha A B + beta C. It returns nullopt if there is nothing to do.
std::optional<Matmul> product(const Call& call, Scalar alpha, Type alpha_type, const Argument& a, const Argument& b,
                              Scalar beta, Type beta_type, const Argument& c) {
  call.require(a.cols == b.rows, Status::invalid_size, "A has ", a.cols, " columns, but B has ", b.rows,
               " rows; they must be equal");
  call.shape(c, a.rows, b.cols, "the product");
  if (c.empty() || call.batch() == 0) return std::nullopt;

  Matmul step{call.math(), {}, a, b, call.coefficient("beta", beta, beta_type, {&c}), c, call.batch()};
  if (step.k() > 0) step.alpha = call.coefficient("alpha", alpha, alpha_type, {&a, &b});
  if (step.alpha.is(0)) {
    if (step.beta.is(1)) return std::nullopt;
    step.a = dense(nullptr, a.type, c.rows, 0);
    step.b = dense(nullptr, a.type, 0, c.cols);
  } else {
    call.reads({&a, &b});
  }
  call.writes(c);
  if (!step.alpha.is(0)) call.apart(c, {&a, &b});
  return step;
}

void check_product_types(const Call& call, const Argument& a, const Argument& b, const Argument& c) {
  call.same_type(a, {&b});
  const Type result = a.type == Type::i8 ? Type::i32 : a.type;
  call.require(c.type == result || (size_of(a.type) == 2 && c.type == Type::f32), Status::invalid_value, c.name, " is ",
               c.type, ", but the product of ", a.type, " matrices is ", result);
}

// The output of syrk and syr2k, and the type of a scalar that must keep it Hermitian.
std::pair<Argument, Type> mirrored_output(Call& call, Matrix view) {
  const Argument c = full_matrix(call, "C", view);
  call.require(c.mirrored(), Status::invalid_value, "C must be a symmetric() or hermitian() view");
  return {c, c.structure == Structure::hermitian ? real_type(c.type) : c.type};
}

void by_triangle(Call call, bool solve, Side side, Scalar alpha, ConstMatrix a, ConstMatrix b, Matrix c) {
  call.check_side(side);
  const Argument t = full_matrix(call, "A", a);
  const Argument in = call.matrix("B", b);
  const Argument out = call.matrix(solve ? "B" : "C", c);
  call.blas_type(t, {&in, &out});
  call.require(t.structure == Structure::triangular, Status::invalid_value, "A must be a triangular() view");
  call.general({&in, &out});
  const bool left = side == Side::left;
  call.shape(in, left ? t.rows : in.rows, left ? in.cols : t.rows, "A");
  call.shape(out, in.rows, in.cols, "B");
  if (out.empty() || call.batch() == 0) return;

  // From the right, it is the same problem transposed.
  const auto oriented = [&](const Operand& x) { return left ? x : x.transposed(); };
  const Coefficient factor = call.coefficient("alpha", alpha, a.type, {&t, &in});
  call.writes(out);
  if (factor.is(0)) return call.run(Combine{.c = out, .batch = call.batch()}.normalized());
  call.reads({&t, &in});
  call.apart(out, {&t});
  call.in_place_or_apart(in, out);
  const Matmul operands{call.math(), factor, oriented(t), oriented(in), {}, oriented(out), call.batch()};
  call.run_level3({operands, solve ? Level3::solve : Level3::multiply, operands.b});
}

std::optional<Matmul> checked_gemm(Call& call, const Scalar& alpha, const ConstMatrix& a, const ConstMatrix& b,
                                   const Scalar& beta, const Matrix& c) {
  const Argument left = full_matrix(call, "A", a);
  const Argument right = full_matrix(call, "B", b);
  const Argument out = full_matrix(call, "C", c);
  check_product_types(call, left, right, out);
  call.require(left.structure != Structure::triangular && right.structure != Structure::triangular,
               Status::invalid_value, "A or B is triangular; use trmm");
  call.require(!out.unit_diagonal, Status::invalid_value, "C is an output, so it cannot have a unit diagonal");
  return product(call, alpha, c.type, left, right, beta, c.type, out);
}

void run_gemm(const Call& call, const Matmul& step) { call.run_level3({step, Level3::product, step.c}); }

void prepared_gemm(const Handle& handle, const Prepared& prepared, Side side, const GemmItem& x) {
  Call call("gemm", handle);
  call.require(prepared.side() == side, Status::invalid_value,
               side == Side::left ? "A was prepared for the right side" : "B was prepared for the left side");
  if (const auto step = checked_gemm(call, x.alpha, x.a, x.b, x.beta, x.c))
    call.run_level3({*step, Level3::product, step->c}, &Access::state(prepared).packed);
}

}  // namespace

void gemm(const Handle& handle, Scalar alpha, const Prepared& a, ConstMatrix b, Scalar beta, Matrix c) {
  prepared_gemm(handle, a, Side::left, {alpha, a.matrix(), b, beta, c});
}

void gemm(const Handle& handle, Scalar alpha, ConstMatrix a, const Prepared& b, Scalar beta, Matrix c) {
  prepared_gemm(handle, b, Side::right, {alpha, a, b.matrix(), beta, c});
}

void gemm(const Handle& handle, Scalar alpha, ConstMatrix a, ConstMatrix b, Scalar beta, Matrix c) {
  if (!is_traced() && gemm_fast_path(handle, alpha, a, b, beta, c)) return;
  Call call("gemm", handle);
  if (const auto step = checked_gemm(call, alpha, a, b, beta, c)) run_gemm(call, *step);
}

void gemm_grouped(const Handle& handle, std::span<const GemmItem> items) {
  Call call("gemm", handle);
  const auto for_each_step = [&](auto f) {
    for (const GemmItem& item : items) {
      try {
        call.next_item();
        if (const auto step = checked_gemm(call, item.alpha, item.a, item.b, item.beta, item.c)) f(*step);
      } catch (const Error& error) {
        flush_deferred(call.queue());
        fail(error.status(), "gemm_grouped, item ", &item - items.data(), ": ", error.what());
      }
    }
  };
  // Checking twice is quicker than keeping the descriptors, and takes no memory.
  for_each_step([](const Matmul& /*step*/) {});
  for_each_step([&](const Matmul& step) {
    run_gemm(call, step);
    call.log();
  });
  flush_deferred(call.queue());
}

void gemm(const Handle& handle, Scalar alpha, ConstMatrix a, ConstMatrix b, Scalar beta, ConstMatrix c, Matrix d) {
  Call call("gemm", handle);
  const Argument left = call.matrix("A", a);
  const Argument right = call.matrix("B", b);
  const Argument in = call.matrix("C", c);
  const Argument out = call.matrix("D", d);
  check_product_types(call, left, right, out);
  call.same_type(out, {&in});
  call.general({&left, &right, &in, &out});
  call.shape(in, out.rows, out.cols, "D");
  if (out.empty() || call.batch() == 0) {
    product(call, alpha, d.type, left, right, beta, d.type, out);
    return;
  }
  // A null C is allowed where beta is 0, which may take reading it from the device.
  const Coefficient factor = call.coefficient("beta", beta, d.type, {&in});
  const auto step = product(call, alpha, d.type, left, right, factor.is(0) ? 0 : beta, d.type, out);
  const Coefficient kept = step ? step->beta : constant(1);
  if (!step) call.writes(out);
  if (!kept.is(0)) {
    call.reads({&in});
    call.in_place_or_apart(in, out);
  }
  if (!step) return call.run(Combine{.alpha = kept, .a = in, .c = out, .batch = call.batch()}.normalized());
  call.run_level3({*step, Level3::product, in});
}

void syrk(const Handle& handle, Scalar alpha, ConstMatrix a, Scalar beta, Matrix c) {
  Call call("syrk", handle);
  const Argument in = call.matrix("A", a);
  const auto [out, scalar_type] = mirrored_output(call, c);
  call.blas_type(in, {&out});
  call.general({&in});
  if (const auto step = product(call, alpha, scalar_type, in, mirror_of(in, out), beta, scalar_type, out)) {
    run_gemm(call, *step);
  }
}

void syr2k(const Handle& handle, Scalar alpha, ConstMatrix a, ConstMatrix b, Scalar beta, Matrix c) {
  Call call("syr2k", handle);
  const Argument first = call.matrix("A", a);
  const Argument second = call.matrix("B", b);
  const auto [out, beta_type] = mirrored_output(call, c);
  call.blas_type(first, {&second, &out});
  call.general({&first, &second});
  call.shape(second, first.rows, first.cols, "A");
  const auto step = product(call, alpha, c.type, first, mirror_of(second, out), beta, beta_type, out);
  if (!step) return;
  call.run_level3({*step, step->k() > 0 ? Level3::rank2k : Level3::product, out, mirror_of(first, out), second});
}

void trmm(const Handle& handle, Side side, Scalar alpha, ConstMatrix a, ConstMatrix b, Matrix c) {
  by_triangle({"trmm", handle}, false, side, alpha, a, b, c);
}

void trsm(const Handle& handle, Side side, Scalar alpha, ConstMatrix a, Matrix b) {
  by_triangle({"trsm", handle}, true, side, alpha, a, b, b);
}

void geam(const Handle& handle, Scalar alpha, ConstMatrix a, Scalar beta, ConstMatrix b, Matrix c) {
  Call call("geam", handle);
  const Argument first = call.matrix("A", a);
  const Argument second = call.matrix("B", b);
  const Argument out = call.matrix("C", c);
  call.same_type(first, {&second, &out});
  call.general({&first, &second, &out});
  call.shape(second, first.rows, first.cols, "A");
  call.shape(out, first.rows, first.cols, "A");
  if (out.empty() || call.batch() == 0) return;
  const Combine step{call.coefficient("alpha", alpha, c.type, {&first}),
                     first,
                     call.coefficient("beta", beta, c.type, {&second}),
                     second,
                     out,
                     call.batch()};
  call.writes(out);
  for (const auto& [factor, input] : {std::pair{step.alpha, &first}, {step.beta, &second}}) {
    if (factor.is(0)) continue;
    call.reads({input});
    call.in_place_or_apart(*input, out);
  }
  call.run(step.normalized());
}

void dgmm(const Handle& handle, Side side, ConstMatrix a, ConstVector x, Matrix c) {
  Call call("dgmm", handle);
  call.check_side(side);
  const Argument in = call.matrix("A", a);
  const Argument diagonal = call.vector("x", x);
  const Argument out = call.matrix("C", c);
  call.same_type(in, {&diagonal, &out});
  call.general({&in, &out});
  call.shape(diagonal, side == Side::left ? in.rows : in.cols, 1, "A");
  call.shape(out, in.rows, in.cols, "A");
  if (out.empty() || call.batch() == 0) return;
  call.reads({&in, &diagonal});
  call.apart(out, {&diagonal});
  call.writes(out);
  call.in_place_or_apart(in, out);
  // A vector's column stride is 0, so it repeats across the matrix.
  const Operand factors = side == Side::left ? Operand(diagonal) : diagonal.transposed();
  call.run(Combine{.a = in, .b = factors, .c = out, .batch = call.batch(), .multiply = true}.normalized());
}

}  // namespace heddle
