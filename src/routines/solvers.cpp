#include <heddle/lapack.hpp>
#include <limits>

#include "plan/factor/steps.hpp"
#include "routines/call.hpp"

namespace heddle {

using namespace detail;

namespace {

// Checks a solver's arguments as they are given, in LAPACK's order, and gathers them into a descriptor.
class SolverCall {
 public:
  SolverCall(Solver::Kind kind, const Handle& handle, ConstMatrix a)
      : call_(name_of(kind), handle), a_(call_.matrix("A", a)), step_{kind, call_.math()} {
    call_.full_storage(a_, a);
    call_.blas_type(a_);
  }

  SolverCall& general() { return call_.general({&a_}), *this; }
  SolverCall& square() { return general().call_.shape(a_, a_.rows, a_.rows, "this routine"), *this; }

  SolverCall& hermitian() {
    call_.require(a_.structure == (is_complex(a_.type) ? Structure::hermitian : Structure::symmetric),
                  Status::invalid_value, "A must be a hermitian() view");
    return *this;
  }

  SolverCall& triangular() {
    call_.require(a_.is_triangular(), Status::invalid_value, "A must be a triangular() view");
    return *this;
  }

  SolverCall& tall() {
    call_.require(a_.cols <= a_.rows, Status::invalid_size, "A is ", a_.rows, " by ", a_.cols,
                  ", but Q has no more columns than rows");
    return *this;
  }

  SolverCall& operation(Operation op) {
    call_.known(op, Operation::adjoint, "operation");
    step_.transposes = op != Operation::none;
    step_.conjugates = op == Operation::adjoint;
    return *this;
  }

  // From the right, it is the same problem transposed.
  SolverCall& applied_to(const char* name, Matrix b, Index length, Side side = Side::left) {
    call_.check_side(side);
    b_ = call_.matrix(name, b);
    call_.same_type(a_, {&b_});
    call_.general({&b_});
    is_from_right_ = side == Side::right;
    call_.shape(b_, is_from_right_ ? b_.rows : length, is_from_right_ ? length : b_.cols, "A");
    return *this;
  }
  SolverCall& applied_to(Matrix b) { return applied_to("B", b, a_.rows); }

  SolverCall& pivots(ConstIndices given) {
    if (given.bytes != 0 || given.data != nullptr)
      pivots_ = indices("pivots", given, std::min(a_.rows, a_.cols), a_.batch.count);
    return *this;
  }

  SolverCall& info(Indices given) { return info_ = indices("info", given, 1, call_.batch()), *this; }

  SolverCall& tau(ConstVector given, Index count) {
    tau_ = step_.writes_tau() ? call_.distinct_vector("tau", given) : call_.vector("tau", given);
    call_.same_type(a_, {&tau_});
    call_.shape(tau_, count, 1, "A");
    return *this;
  }

  void run() {
    fill_in();
    call_.describe(step_);
    if (call_.batch() == 0) return;
    if (!info_.empty()) call_.writes(info_);
    if (has_nothing_to_do()) {
      if (!info_.empty()) call_.run(Combine{.c = info_, .batch = call_.batch()});
      return;
    }
    locate();
    call_.run_solver(step_);
  }

 private:
  Argument indices(const char* name, ConstIndices given, Index size, Index items) {
    call_.require(given.bytes == 4 || given.bytes == 8, Status::invalid_value, name, " has integers of ", given.bytes,
                  " bytes, but they must have 4 or 8");
    call_.require(given.bytes == 8 || a_.rows <= std::numeric_limits<i32>::max(), Status::invalid_size, "A has ",
                  a_.rows, " rows, so ", name, " needs 64-bit integers");
    const bool is_batched = given.batch.count != 1 || given.batch.by_pointers;
    const Batch batch = is_batched ? given.batch : Batch{items, size};
    return call_.vector(name, {given.data, given.bytes == 4 ? Type::i32 : Type::f64, size, 1, batch});
  }

  void fill_in() {
    step_.a = step_.kind == Solver::ormqr ? lower(a_, Diagonal::unit) : Operand(a_);
    step_.b = is_from_right_ ? b_.transposed() : Operand(b_);
    step_.transposes = step_.transposes != is_from_right_;
    step_.pivots = pivots_;
    step_.tau = tau_;
    step_.info = info_;
    step_.batch = call_.batch();
  }

  // As in LAPACK, gesv, posv and trtrs still examine A when B is empty.
  [[nodiscard]] bool has_nothing_to_do() const {
    if (step_.kind == Solver::gels) return b_.empty();
    return a_.empty() || (b_.empty() && !step_.writes_a() && step_.kind != Solver::trtrs);
  }

  void locate() const {
    const std::pair<const Argument*, bool> arrays[] = {{&info_, true},
                                                       {&a_, step_.writes_a()},
                                                       {&b_, true},
                                                       {&pivots_, step_.writes_pivots()},
                                                       {&tau_, step_.writes_tau()}};
    for (const auto* array = arrays + 1; array != std::end(arrays); ++array) {
      const auto [x, is_written] = *array;
      if (x->empty()) continue;
      is_written ? call_.writes(*x) : call_.reads({x});
      for (const auto& [earlier, was_written] : std::span(arrays, array)) {
        if (earlier->empty() || (!is_written && !was_written)) continue;
        is_written ? call_.apart(*x, {earlier}) : call_.apart(*earlier, {x});
      }
    }
  }

  Call call_;
  Argument a_;
  Argument b_{};
  Argument pivots_{};
  Argument tau_{};
  Argument info_{};
  Solver step_;
  bool is_from_right_ = false;
};

}  // namespace

void getrf(const Handle& handle, Matrix a, Indices pivots, Indices info) {
  SolverCall(Solver::getrf, handle, a).general().pivots(pivots).info(info).run();
}

void getrs(const Handle& handle, Operation op, ConstMatrix lu, ConstIndices pivots, Matrix b) {
  SolverCall(Solver::getrs, handle, lu).operation(op).square().pivots(pivots).applied_to(b).run();
}

void gesv(const Handle& handle, Matrix a, Indices pivots, Matrix b, Indices info) {
  SolverCall(Solver::gesv, handle, a).square().pivots(pivots).applied_to(b).info(info).run();
}

void getri(const Handle& handle, Matrix lu, ConstIndices pivots, Indices info) {
  SolverCall(Solver::getri, handle, lu).square().pivots(pivots).info(info).run();
}

void potrf(const Handle& handle, Matrix a, Indices info) {
  SolverCall(Solver::potrf, handle, a).hermitian().info(info).run();
}

void potrs(const Handle& handle, ConstMatrix factor, Matrix b) {
  SolverCall(Solver::potrs, handle, factor).hermitian().applied_to(b).run();
}

void posv(const Handle& handle, Matrix a, Matrix b, Indices info) {
  SolverCall(Solver::posv, handle, a).hermitian().applied_to(b).info(info).run();
}

void potri(const Handle& handle, Matrix factor, Indices info) {
  SolverCall(Solver::potri, handle, factor).hermitian().info(info).run();
}

void trtri(const Handle& handle, Matrix a, Indices info) {
  SolverCall(Solver::trtri, handle, a).triangular().info(info).run();
}

void trtrs(const Handle& handle, ConstMatrix a, Matrix b, Indices info) {
  SolverCall(Solver::trtrs, handle, a).triangular().applied_to(b).info(info).run();
}

void geqrf(const Handle& handle, Matrix a, Vector tau) {
  SolverCall(Solver::geqrf, handle, a).general().tau(tau, std::min(a.rows, a.cols)).run();
}

void orgqr(const Handle& handle, Matrix a, ConstVector tau) {
  SolverCall(Solver::orgqr, handle, a).general().tall().tau(tau, std::min(tau.size, a.cols)).run();
}

void ormqr(const Handle& handle, Side side, Operation op, ConstMatrix a, ConstVector tau, Matrix c) {
  SolverCall(Solver::ormqr, handle, a)
      .operation(op)
      .general()
      .tall()
      .tau(tau, a.cols)
      .applied_to("C", c, a.rows, side)
      .run();
}

void gels(const Handle& handle, Operation op, Matrix a, Matrix b, Indices info) {
  SolverCall(Solver::gels, handle, a)
      .operation(op)
      .general()
      .applied_to("B", b, std::max(a.rows, a.cols))
      .info(info)
      .run();
}

}  // namespace heddle
