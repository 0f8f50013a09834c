// Whole solvers, with the simulator running their own kernels. The CPU does the products and triangular solves.

#include "oracle/solvers.hpp"

#include "exact.hpp"
#include "gpu/factor/limits.hpp"
#include "gpu/kernels.hpp"
#include "plan/factor/steps.hpp"

namespace heddle::detail::gpu {
namespace {

using Number = std::complex<double>;

class SimulatedExecutor final : public Executor {
 public:
  explicit SimulatedExecutor(int multiprocessors) { target_.chip = {&chip_model("sm_86"), multiprocessors}; }

  void begin_solver() override { target_.wants_fine_moduli = true; }
  std::string_view run(const Step& step) override {
    EXPECT_TRUE(target_.wants_fine_moduli) << "the solver's products would lack their further modulus";
    const auto simulate = [&]<class Call>(const Call& call) {
      constexpr bool is_own = std::is_same_v<Call, Factor> || std::is_same_v<Call, RowSwaps> ||
                              std::is_same_v<Call, Assign> || std::is_same_v<Call, Scan> ||
                              std::is_same_v<Call, Combine>;
      if constexpr (is_own) gpu::run(call, target_);
      return is_own;
    };
    return std::visit(simulate, step) ? "simulated" : cpu_.run(step);
  }
  std::string_view try_factor(const Factor& step) override {
    return fits_one_kernel(step, target_.chip) ? run(step) : "";
  }
  [[nodiscard]] bool factors_trapezoids() const override { return true; }
  // It is narrow, so that small matrices exchange rows in both ways.
  [[nodiscard]] Index widest_exchange() const override { return 160; }
  [[nodiscard]] void* scratch(Index bytes) override { return std::memset(cpu_.scratch(bytes), 0xff, bytes); }

 private:
  Target target_;
  cpu::CpuExecutor cpu_;
};

// A batch of random matrices, with poison between their columns.
class Matrices {
 public:
  Matrices(Type type, Index rows, Index cols, Index batch = 1, bool by_rows = false)
      : stored_(dense(nullptr, type, by_rows ? cols : rows, by_rows ? rows : cols, (by_rows ? cols : rows) + 1)),
        by_rows_(by_rows),
        now_(type, stored_.batch_stride * batch),
        before_(type, now_.size()) {
    stored_.data = now_.data();
    now_.randomise(rows + cols);
    for (Index at = stored_.rows; at < now_.size(); at += stored_.col_stride) now_.set(at, NAN);
    before_ = now_.clone();
  }

  // Replaces each element of one item by f(i, j, its value).
  void change(const std::function<Number(Index, Index, Number)>& f, Index item = 0) {
    const Operand x = operand();
    for (Index e = 0; e < x.rows * x.cols; ++e) {
      const Index at = item * x.batch_stride + x.offset_of(e % x.rows, e / x.rows);
      now_.set(at, f(e % x.rows, e / x.rows, Number(now_.get(at))));
    }
    before_ = now_.clone();
  }

  [[nodiscard]] Operand operand() const { return by_rows_ ? stored_.transposed() : stored_; }
  [[nodiscard]] ConstMatrix before(Index item = 0) const { return view(before_, item); }
  [[nodiscard]] ConstMatrix after(Index item = 0) const {
    for (Index at = stored_.rows; at < now_.size(); at += stored_.col_stride)
      EXPECT_TRUE(std::isnan(now_.get(at).real()));
    return view(now_, item);
  }
  [[nodiscard]] Number at(Index i, Index j) const { return Number(now_.get(operand().offset_of(i, j))); }
  [[nodiscard]] bool is_unchanged(Index item = 0) const {
    return std::memcmp(before(item).data, after(item).data, stored_.batch_stride * size_of(stored_.type)) == 0;
  }

 private:
  [[nodiscard]] ConstMatrix view(const oracle::Array& values, Index item) const {
    const Operand x = operand();
    return {
        values.data() + item * x.batch_stride * size_of(x.type), x.type, x.rows, x.cols, stored_.col_stride, by_rows_};
  }

  Operand stored_;
  bool by_rows_;
  oracle::Array now_;
  oracle::Array before_;
};

testing::AssertionResult passed(const oracle::Verdict& verdict) {
  return verdict.passed() ? testing::AssertionSuccess() : testing::AssertionFailure() << verdict.complaint();
}

class SimulatedSolvers : public testing::TestWithParam<Type> {
 protected:
  // It supplies the pivots, tau and info.
  void solve(Solver::Kind kind, const Operand& a, const Operand& b = {}, Index batch = 1, int multiprocessors = 132) {
    const Index count = std::min(a.rows, a.cols);
    const auto vector = [](void* data, Type type, Index size) {
      Operand x = dense(data, type, size, 1);
      x.col_stride = 0;
      return x;
    };
    Solver call{.kind = kind, .a = a, .b = b, .batch = batch};
    if (call.writes_pivots()) pivots_.assign(count * batch, -1);
    if (call.writes_tau()) (tau_ = {a.type, count * batch}).poison();
    info_.assign(batch, -1);
    if (kind <= Solver::getri) call.pivots = vector(pivots_.data(), Type::f64, count);
    if (kind == Solver::geqrf || kind == Solver::orgqr) {
      call.tau = vector(tau_.data(), a.type, count);
    } else {
      call.info = vector(info_.data(), Type::i32, 1);
    }
    SimulatedExecutor executor(multiprocessors);
    run_whole(executor, call);
  }

  [[nodiscard]] ConstVector tau(Index count, Index item = 0) const {
    return {tau_.data() + item * count * size_of(tau_.type()), tau_.type(), count};
  }

  std::vector<Index> pivots_;
  std::vector<i32> info_;
  oracle::Array tau_{Type::f32, 0};
};
INSTANTIATE_TEST_SUITE_P(, SimulatedSolvers, blas_types, name_of_type);

// One block; panels in registers, with small and large blocks, and more than a warp reads at once; slices in shared
// memory, and too tall for it; items in turn, and a block for each item.
struct Shape {
  Index rows, cols, batch;
  int multiprocessors;
};
constexpr Shape shapes[] = {{1, 1, 1, 132},     {5, 9, 3, 132},   {64, 64, 1, 132},  {97, 40, 1, 132},
                            {140, 131, 1, 132}, {730, 32, 1, 4},  {9500, 3, 1, 132}, {730, 32, 1, 2},
                            {7000, 7, 1, 2},    {600, 3, 2, 132}, {530, 4, 4, 132}};

TEST_P(SimulatedSolvers, LuHasASmallBackwardError) {
  for (const auto [rows, cols, batch, multiprocessors] : shapes) {
    const Matrices a(GetParam(), rows, cols, batch, cols % 2 == 1);
    solve(Solver::getrf, a.operand(), {}, batch, multiprocessors);
    const Index count = std::min(rows, cols);
    for (Index item = 0; item < batch; ++item) {
      EXPECT_TRUE(
          passed(oracle::check_getrf(a.before(item), a.after(item), std::span(pivots_).subspan(item * count, count))))
          << rows;
    }
    EXPECT_EQ(info_, std::vector<i32>(batch));
  }
}

TEST_P(SimulatedSolvers, ATieAcrossBlocksGoesToTheFirstRow) {
  Matrices a(GetParam(), 700, 4);
  a.change([](Index i, Index j, Number) -> Number {
    if (j == 3 && i == 650) return NAN;
    return j == 0 && i < 300 ? 0 : 1;
  });
  solve(Solver::getrf, a.operand());
  EXPECT_EQ(pivots_, (std::vector<Index>{301, 2, 3, 4}));
  EXPECT_EQ(info_[0], 3);
}

TEST_P(SimulatedSolvers, QrHasASmallBackwardError) {
  for (const auto [rows, cols, batch, multiprocessors] : shapes) {
    const Matrices a(GetParam(), rows, cols, batch, cols % 2 == 1);
    solve(Solver::geqrf, a.operand(), {}, batch, multiprocessors);
    for (Index item = 0; item < batch; ++item)
      EXPECT_TRUE(passed(oracle::check_geqrf(a.before(item), a.after(item), tau(std::min(rows, cols), item)))) << rows;
  }
}

TEST_P(SimulatedSolvers, QrTakesSlicesFromBothEndsOfTheRange) {
  const double huge = real_type(GetParam()) == Type::f32 ? 0x1p100 : 0x1p990;
  for (const auto& [top, middle] : {std::pair{huge, huge}, {1 / huge, 1 / huge}, {1 / huge, huge}, {huge, 1.0}}) {
    Matrices a(GetParam(), 700, 4);
    a.change([&](Index i, Index j, Number z) { return j == 0 ? 0 : z * std::array{top, middle, 0.0}.at(i / 234); });
    solve(Solver::geqrf, a.operand());
    EXPECT_TRUE(passed(oracle::check_geqrf(a.before(), a.after(), tau(4)))) << top << ' ' << middle;
    EXPECT_EQ(tau_.get(0), oracle::Exact{});
  }
}

TEST_P(SimulatedSolvers, AFailedItemKeepsItsRightHandSides) {
  for (const Index n : {1, 7, 20, 64, 100, 150}) {
    Matrices a(GetParam(), n, n, 3, n == 7 || n == 100);
    const Matrices b(GetParam(), n, 3, 3);
    for (const Index item : {0, 1, 2}) {
      a.change(
          [&](Index i, Index j, Number z) -> Number {
            if (i != j) return i > j ? z : NAN;
            return {item == 1 && i == 3 * n / 4 ? -1 : 2.0 * static_cast<double>(n), NAN};
          },
          item);
    }
    solve(Solver::posv, lower(a.operand()), b.operand(), 3);
    EXPECT_EQ(info_, (std::vector<i32>{0, static_cast<i32>(3 * n / 4 + 1), 0}));
    EXPECT_TRUE(b.is_unchanged(1));
    for (const Index item : {0, 2}) {
      const ConstMatrix factor = hermitian(Triangle::lower, a.after(item));
      EXPECT_TRUE(passed(oracle::check_potrf(hermitian(Triangle::lower, a.before(item)), factor))) << n;
      EXPECT_TRUE(passed(oracle::check_potrs(factor, b.before(item), b.after(item)))) << n;
    }
  }
}

// On one multiprocessor the kernel takes only narrow trapezoids, so the recursion is used.
TEST_P(SimulatedSolvers, CholeskyHalvesATrapezoid) {
  constexpr Index n = 290;
  for (const Index failing : {n, Index{200}}) {
    Matrices a(GetParam(), n, n, 1, failing == n);
    a.change([&](Index i, Index j, Number z) -> Number {
      if (i != j) return i > j ? z : NAN;
      return i == failing ? -1 : 2.0 * n;
    });
    solve(Solver::potrf, lower(a.operand()), {}, 1, 1);
    EXPECT_EQ(info_[0], failing < n ? failing + 1 : 0);
    const auto leading = [&](ConstMatrix x) { return x.rows = x.cols = failing, hermitian(Triangle::lower, x); };
    EXPECT_TRUE(passed(oracle::check_potrf(leading(a.before()), leading(a.after()))));
  }
}

// Random pivots, one row for them all, and one long cycle; over more than a round.
TEST_P(SimulatedSolvers, RowSwapsMatchExchangesInTurn) {
  constexpr Index rows = 2300;
  constexpr Index count = 2100;
  const Target target{{&chip_model("sm_86"), 2}};
  for (int form = 0; form < 6; ++form) {
    const Matrices a(GetParam(), rows, 3, 1, form >= 3);
    std::vector<i32> pivots(count);
    for (Index i = 0; i < count; ++i)
      pivots[i] =
          static_cast<i32>(1 + std::array{static_cast<Index>(oracle::mix(i) % rows), Index{7}, i + 1}[form % 3]);
    std::vector<Number> expected(rows);
    for (Index i = 0; i < rows; ++i) expected[i] = a.at(i, 2);
    const bool backwards = form % 2 == 1;
    for (Index step = 0; step < count; ++step) {
      const Index i = backwards ? count - 1 - step : step;
      std::swap(expected[i], expected[pivots[i] - 1]);
    }
    run(RowSwaps{a.operand(), dense(pivots.data(), Type::i32, count, 1), 0, backwards}, target);
    for (Index i = 0; i < rows; ++i) ASSERT_EQ(a.at(i, 2), expected[i]) << "row " << i << " in form " << form;
  }
}

// Exchanges in both directions, of rows and of columns.
TEST_P(SimulatedSolvers, InvertsAndSolvesWithAnyPivots) {
  constexpr Index n = 270;
  Matrices lu(GetParam(), n, n);
  const Matrices b(GetParam(), n, 11);
  lu.change([](Index i, Index j, Number z) { return i == j ? z + 2.0 : z / (3.0 * n); });
  for (Index i = 0; i < n; ++i) pivots_.push_back(1 + static_cast<Index>(oracle::mix(i) % (i % 3 == 0 ? 9 : n)));
  solve(Solver::getrs, lu.operand(), b.operand());
  EXPECT_TRUE(passed(oracle::check_getrs(Operation::none, lu.before(), pivots_, b.before(), b.after())));
  solve(Solver::getri, lu.operand());
  EXPECT_TRUE(passed(oracle::check_getri(lu.before(), pivots_, lu.after())));
}

TEST_P(SimulatedSolvers, ASingularTriangleIsLeftAlone) {
  Matrices a(GetParam(), 300, 300);
  a.change([](Index i, Index j, Number z) { return i == j && (i == 290 || i == 270) ? 0 : z; });
  solve(Solver::trtri, upper(a.operand()));
  EXPECT_EQ(info_[0], 271);
  EXPECT_TRUE(a.is_unchanged());
}

TEST_P(SimulatedSolvers, LeastSquaresScalesItsOperands) {
  const double tiny = real_type(GetParam()) == Type::f32 ? 0x1p-135 : 0x1p-1040;
  for (const double scale : {1.0, tiny, 0.0}) {
    Matrices a(GetParam(), 40, 6);
    Matrices b(GetParam(), 40, 2);
    a.change([&](Index, Index, Number z) { return scale * std::round(z.real() * 8); });
    b.change([&](Index i, Index j, Number) { return a.at(i, j) + 3.0 * a.at(i, 5); });
    solve(Solver::gels, a.operand(), b.operand());
    EXPECT_EQ(info_[0], 0);
    for (Index i = 0; i < 6; ++i) {
      const double expected = scale == 0 ? 0 : (i == 1 ? 1 : 0) + (i == 5 ? 3 : 0);
      EXPECT_LE(std::abs(b.at(i, 1) - expected), real_type(GetParam()) == Type::f32 ? 0x1p-18 : 0x1p-47) << scale;
    }
  }
}

}  // namespace
}  // namespace heddle::detail::gpu
