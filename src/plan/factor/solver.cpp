// LAPACK's routines as sequences of the algorithms, with its rules for `info`.

#include <array>

#include "core/fail.hpp"
#include "kernels/solver_steps.hpp"
#include "plan/factor/algorithms.hpp"

namespace heddle::detail {
namespace {

// gels factors whichever of A and its transpose is tall.
Operand tall_view(const Operand& a) { return a.rows >= a.cols ? a : a.transposed(); }

// A Hermitian matrix's upper triangle is the lower triangle of its conjugate.
Operand lower_view(const Operand& a) { return lower(a.band.above == 0 ? a : a.transposed()); }

Factor::Method method_of(const Solver& call) {
  if (call.uses_reflectors()) return Factor::qr;
  return call.writes_pivots() ? Factor::lu : Factor::cholesky;
}

// All of a call's scratch.
struct Rooms {
  Rooms(const Solver& call, Scratch& scratch, bool knows_results) {
    using enum Solver::Kind;
    const Type type = call.a.type;
    const Operand a = call.kind == gels ? tall_view(call.a) : call.a;
    if (call.factors()) panel = scratch.take(Factor::workspace_bytes(method_of(call), a.rows, a.cols, call.batch));
    // A GPU cannot stop on a failure that it finds, so it goes on, and then puts back what it should have left alone.
    if (const Operand& kept = call.*call.protected_output();
        call.info.data != nullptr && !knows_results && !call.is_disposable)
      original = scratch.take(type, kept.rows, kept.cols);
    const Index edge = std::min(a.rows, small_triangle_edge);
    if (call.kind == getri) columns = scratch.take(type, a.rows, std::max(block_width(a.rows), edge));
    if (call.kind == potri || call.kind == trtri) columns = scratch.take(type, edge, edge);
    if (call.uses_reflectors())
      qr = {scratch, type, a.rows, call.kind == gels ? a.cols : call.tau.rows, std::max(a.cols, call.b.cols)};
    if (call.kind != gels) return;
    tau = scratch.take(type, a.cols, 1);
    tau.col_stride = 0;
    largest = scratch.take(Type::f64, 2, 1);
  }

  void* panel = nullptr;
  Operand original;
  Operand columns;
  QrRoom qr;
  Operand tau;
  Operand largest;
};

class Driver {
 public:
  Driver(Steps& steps, const Solver& call, const Rooms& rooms) : steps_(steps), call_(call), rooms_(rooms) {}

  void run() {
    const Operand& a = call_.a;
    const Operand& b = call_.b;
    if (call_.first == 0) steps_.set_zero(call_.info);
    switch (call_.kind) {
      case Solver::getrf: return factor_lu(steps_, factor(a));
      case Solver::getrs: return solve_lu(steps_, a.conjugated_if(call_.conjugates), call_.pivots, call_.transposes, b);
      case Solver::gesv:
        factor_lu(steps_, factor(a));
        return unless_failed([&] { solve_lu(steps_, a, call_.pivots, false, b); });
      case Solver::getri: return unless_singular(a, [&] { invert_lu(steps_, a, call_.pivots, rooms_.columns); });
      case Solver::potrf: return factor_cholesky(steps_, factor(lower_view(a)));
      case Solver::potrs: return solve_cholesky();
      case Solver::posv:
        factor_cholesky(steps_, factor(lower_view(a)));
        return unless_failed([&] { solve_cholesky(); });
      case Solver::potri: return unless_singular(a, [&] { invert_cholesky(); });
      case Solver::trtri: return unless_singular(a, [&] { invert_triangle(steps_, a, rooms_.columns); });
      case Solver::trtrs: return unless_singular(a, [&] { steps_.solve(a, b); });
      case Solver::geqrf: return factor_qr(steps_, factor(a), rooms_.qr);
      case Solver::orgqr: return form_q(steps_, a, call_.tau, rooms_.qr);
      case Solver::ormqr: return multiply_by_q({a, call_.tau}, call_.transposes, call_.conjugates);
      case Solver::gels: return least_squares();
    }
  }

 private:
  [[nodiscard]] Factor factor(const Operand& a) const {
    const Operand& tau = call_.kind == Solver::gels ? rooms_.tau : call_.tau;
    return {method_of(call_), call_.math, a, call_.pivots, tau, call_.info, call_.first, call_.batch, rooms_.panel};
  }

  template <class F>
  void unless_failed(F f) {
    if (steps_.is_known_to_fail(call_.info)) return;
    const Operand& output = call_.*call_.protected_output();
    Operand original = rooms_.original;
    original.band = stored_part(output).band;
    steps_.copy(output.plain(), original);
    f();
    if (!original.empty()) steps_.run(Assign{Assign::restore, original, stored_part(output), call_.info});
  }

  template <class F>
  void unless_singular(const Operand& triangle, F f) {
    if (triangle.unit_diagonal) return f();
    steps_.run(Scan{Scan::zero_on_diagonal, triangle, call_.info});
    unless_failed(f);
  }

  void solve_cholesky() {
    const Operand l = lower_view(call_.a).conjugated_if(call_.a.band.above != 0);
    steps_.solve(l, call_.b);
    steps_.solve(adjoint(l), call_.b);
  }

  void invert_cholesky() {
    const Operand l = lower_view(call_.a);
    // Inverting the stored triangle as it lies keeps LAPACK's choice of which residual is small.
    invert_triangle(steps_, call_.a.band.above == 0 ? l : l.transposed(), rooms_.columns);
    square_triangle(steps_, l, rooms_.columns);
  }

  // Q^T is the adjoint of Q's conjugate.
  void multiply_by_q(const Reflectors& q, bool transposes, bool conjugates) {
    apply_q(steps_, q.conjugated_if(transposes != conjugates), transposes, call_.b, rooms_.qr);
  }

  // With M = Q R the tall view of A, the system's matrix is M or its transpose, and may be conjugated.
  void least_squares() {
    const Operand m = tall_view(call_.a);
    const Operand& b = call_.b;
    const bool is_underdetermined = call_.transposes != (call_.a.rows < call_.a.cols);
    const Operand top = rows_of(b, 0, m.cols);
    const Operand rest = rows_of(b, m.cols, m.rows - m.cols);
    const Operand& solution = is_underdetermined ? b : top;
    if (m.empty()) return steps_.set_zero(solution);
    const Operand r = upper(Quarters(m, m.cols).a11);
    const Operand a_size = rows_of(rooms_.largest, 0, 1);
    const Operand b_size = rows_of(rooms_.largest, 1, 1);
    const Operand& given = is_underdetermined ? top : b;
    const auto rescale = [&](const Operand& x, const Operand& by, const Operand& over) {
      steps_.run(Assign{.op = Assign::rescale, .to = x, .control = by, .divisor = over});
    };

    steps_.set_zero(rooms_.largest);
    steps_.run(Scan{Scan::largest, m, a_size});
    steps_.run(Scan{Scan::largest, given, b_size});
    // As in LAPACK, a matrix of zeros is no failure, and its solution is 0.
    if (steps_.is_known_zero(a_size)) return steps_.set_zero(solution);
    rescale(m, a_size, {});
    factor_qr(steps_, factor(m), rooms_.qr);
    steps_.run(Scan{Scan::zero_on_diagonal, r, call_.info, a_size});
    unless_failed([&] {
      rescale(given, b_size, {});
      if (is_underdetermined) {
        steps_.solve(r.transposed().conjugated_if(call_.conjugates), top);
        steps_.set_zero(rest);
        multiply_by_q({m, rooms_.tau}, false, !call_.conjugates);
      } else {
        multiply_by_q({m, rooms_.tau}, true, !call_.conjugates);
        steps_.solve(r.conjugated_if(call_.conjugates), top);
        rescale(rest, {}, b_size);
      }
      rescale(solution, a_size, b_size);
    });
    rescale(r, {}, a_size);
  }

  Steps& steps_;
  const Solver& call_;
  const Rooms& rooms_;
};

Index bytes_for(const Solver& call, bool knows_results) {
  Scratch counter(nullptr, call);
  static_cast<void>(Rooms(call, counter, knows_results));
  return counter.bytes();
}

double multiply_adds(const Solver& call) {
  const auto m = static_cast<double>(call.a.rows);
  const auto n = static_cast<double>(call.a.cols);
  const auto columns = static_cast<double>(call.b.cols);
  const auto k = static_cast<double>(call.tau.rows);
  const double least = std::min(m, n);
  const double lu = least * least * (std::max(m, n) - least / 3) / 2;
  const double solve = n * n * columns;
  switch (call.kind) {
    case Solver::getrf: return lu;
    case Solver::gesv: return lu + solve;
    case Solver::getri:
    case Solver::geqrf: return 2 * lu;
    case Solver::potrf:
    case Solver::trtri: return lu / 2;
    case Solver::posv: return lu / 2 + solve;
    case Solver::potri: return lu;
    case Solver::getrs:
    case Solver::potrs: return solve;
    case Solver::trtrs: return solve / 2;
    case Solver::orgqr: return 2 * m * n * k - (m + n) * k * k + 2 * k * k * k / 3;
    case Solver::ormqr: return (2 * m - k) * k * columns;
    case Solver::gels: break;
  }
  return 2 * lu + (2 * std::max(m, n) - least / 2) * least * columns;
}

}  // namespace

Solver Solver::item(Index index) const {
  Solver one = *this;
  for (Operand* x : {&one.a, &one.b, &one.pivots, &one.tau, &one.info}) *x = x->item(index);
  one.batch = 1;
  return one;
}

const char* name_of(Solver::Kind kind) {
  constexpr std::array names{"getrf", "getrs", "gesv",  "getri", "potrf", "potrs", "posv",
                             "potri", "trtri", "trtrs", "geqrf", "orgqr", "ormqr", "gels"};
  return names.at(kind);
}

void check_pivots(const Solver& call) {
  for (Index item = 0; item < call.batch && !call.writes_pivots(); ++item) {
    for (Index i = 0; i < call.pivots.rows; ++i) {
      if (const Index row = index_at(call.pivots.item(item), i); row < 1 || row > call.a.rows)
        fail(Status::invalid_value, "pivot ", i + 1, " is ", row, ", but A's rows are 1 to ", call.a.rows);
    }
  }
}

Index longest_sum(const Solver& call) {
  const auto [shorter, longer] = std::minmax(call.a.rows, call.a.cols);
  return call.uses_reflectors() ? std::min(longer, longest_reflector_sum) : shorter;
}

double flops_of(const Solver& call) {
  return (is_complex(call.a.type) ? 8 : 2) * multiply_adds(call) * static_cast<double>(call.batch);
}

Index scratch_bytes(const Solver& call) { return bytes_for(call, false); }

std::string_view run_whole(Executor& device, const Solver& call) {
  if (device.is_synchronous()) check_pivots(call);
  device.begin_solver();
  Steps steps(device, call);
  const Index bytes = bytes_for(call, steps.knows_results());
  Scratch scratch(bytes > 0 ? device.scratch(bytes) : nullptr, call);
  const Rooms rooms(call, scratch, steps.knows_results());
  device.reserve_for_products(call.a.type, longest_sum(call));
  Driver(steps, call, rooms).run();
  return steps.main_kernel();
}

}  // namespace heddle::detail
