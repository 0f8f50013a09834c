// Inputs that have broken other solvers, each alone and on the diagonal of a larger matrix.

#include <cfenv>
#include <cmath>

#include "oracle/probe.hpp"
#include "support/solver_operands.hpp"

namespace heddle::test {
namespace {

using Numbers = std::vector<Number>;
using Integers = std::vector<Index>;

// A small matrix, listed by column, as one block of an identity.
struct Embedding {
  Index before;
  Index after;

  [[nodiscard]] GuardedMatrix matrix(const Stream& stream, Type type, Index rows, const Numbers& values) const {
    const Index cols = std::ssize(values) / rows;
    GuardedMatrix a(stream, type, before + rows + after, before + cols + after, {.pad = 1});
    a.fill([&](Index i, Index j) -> Number {
      const bool has_row = i >= before && i < before + rows;
      const bool has_col = j >= before && j < before + cols;
      if (has_row && has_col) return values[i - before + (j - before) * rows];
      return !has_row && !has_col && i - (i < before ? 0 : rows) == j - (j < before ? 0 : cols) ? 1 : 0;
    });
    return a;
  }

  [[nodiscard]] GuardedMatrix column(const Stream& stream, Type type, const Numbers& values) const {
    GuardedMatrix b(stream, type, before + std::ssize(values) + after, 1);
    b.fill([&](Index i, Index) { return i >= before && i < before + std::ssize(values) ? values[i - before] : 0; });
    return b;
  }

  [[nodiscard]] Numbers block(GuardedMatrix& a) const {
    const ConstMatrix all = a.result();
    Numbers values;
    for (Index j = all.cols > 1 ? before : 0; j < (all.cols > 1 ? all.cols - after : 1); ++j) {
      for (Index i = before; i < all.rows - after; ++i) values.emplace_back(oracle::element_of(all, i, j));
    }
    return values;
  }

  // They count from the block's first row.
  [[nodiscard]] Integers pivots(const DeviceIndices& given) const {
    const Integers all = given.values();
    Integers own(all.begin() + before, all.end() - after);
    for (Index& row : own) row -= before;
    return own;
  }
  [[nodiscard]] Index info(const DeviceIndices& given) const { return given.value() == 0 ? 0 : given.value() - before; }
};

class SolverValues : public OnDevice {
 protected:
  template <class F>
  void for_each_form(F f) {
    for (const Type type : solver_types) {
      for (const Embedding embedding : {Embedding{0, 0}, {63, 70}, {131, 0}}) {
        SCOPED_TRACE(std::string(name_of(type)) + " after " + std::to_string(embedding.before));
        f(type, embedding);
      }
    }
  }

  static void expect_near(const Numbers& got, const Numbers& expected, Type type, double scale = 1) {
    ASSERT_EQ(got.size(), expected.size());
    for (std::size_t at = 0; at < got.size(); ++at)
      EXPECT_LE(std::abs(got[at] / scale - expected[at]), 64 * roundoff_of(type)) << at << ": " << got[at];
  }
};
HEDDLE_RUN_ON_EVERY_DEVICE(SolverValues);

TEST_P(SolverValues, LuTakesSubnormalPivots) {
  for_each_form([&](Type type, Embedding in) {
    const double t = is_single(type) ? 0x1p-140 : 0x1p-1060;
    GuardedMatrix a = in.matrix(stream(), type, 2, {t, 2 * t, 3 * t, 2 * t});
    GuardedMatrix b = in.column(stream(), type, {4 * t, 4 * t});
    DeviceIndices pivots(stream(), a.initial().rows);
    DeviceIndices info(stream());
    gesv(handle(), a.on_device(), pivots, b.on_device(), info);
    EXPECT_EQ(in.block(a), (Numbers{2 * t, 0.5, 2 * t, 2 * t}));
    EXPECT_EQ(in.pivots(pivots), (Integers{2, 2}));
    EXPECT_EQ(in.block(b), (Numbers{1, 1}));
    EXPECT_EQ(info.value(), 0);
  });
}

TEST_P(SolverValues, ATieGoesToTheFirstRowAndASingularSystemKeepsB) {
  for_each_form([&](Type type, Embedding in) {
    GuardedMatrix a = in.matrix(stream(), type, 3, Numbers(9, 1));
    GuardedMatrix b = in.column(stream(), type, {1, 2, 3});
    DeviceIndices pivots(stream(), a.initial().rows);
    DeviceIndices info(stream());
    std::feclearexcept(FE_ALL_EXCEPT);
    gesv(handle(), a.on_device(), pivots, b.on_device(), info);
    EXPECT_EQ(std::fetestexcept(FE_INVALID | FE_DIVBYZERO), 0);
    const Numbers factors{1, 1, 1, 1, 0, 0, 1, 0, 0};
    EXPECT_EQ(in.block(a), factors);
    EXPECT_EQ(in.pivots(pivots), (Integers{1, 2, 3}));
    EXPECT_EQ(in.info(info), 2);
    EXPECT_EQ(in.block(b), (Numbers{1, 2, 3}));

    getri(handle(), a.on_device(), pivots, info);
    EXPECT_EQ(in.info(info), 2);
    EXPECT_EQ(in.block(a), factors);
  });
}

TEST_P(SolverValues, OnlyAnExactZeroIsSingular) {
  for_each_form([&](Type type, Embedding in) {
    const double gap = 2 * roundoff_of(type);
    GuardedMatrix a = in.matrix(stream(), type, 2, {1, 1, 1, 1 + gap});
    DeviceIndices pivots(stream(), a.initial().rows);
    DeviceIndices info(stream());
    getrf(handle(), a.on_device(), pivots, info);
    EXPECT_EQ(in.block(a), (Numbers{1, 1, 1, gap}));
    EXPECT_EQ(info.value(), 0);
  });
}

TEST_P(SolverValues, LuFactorsWithNoRightHandSidesAndWithNoPivoting) {
  for_each_form([&](Type type, Embedding in) {
    GuardedMatrix a = in.matrix(stream(), type, 2, {1, 2, 3, 2});
    const Index n = a.initial().rows;
    DeviceIndices pivots(stream(), n);
    DeviceIndices info(stream());
    gesv(handle(), a.on_device(), pivots, {nullptr, type, n, 0, n}, info);
    EXPECT_EQ(in.block(a), (Numbers{2, 0.5, 2, 2}));
    EXPECT_EQ(in.pivots(pivots), (Integers{2, 2}));
    a.upload();
    getrf(handle(), a.on_device(), no_pivoting, info);
    EXPECT_EQ(in.block(a), (Numbers{1, 2, 3, -4}));
    EXPECT_EQ(info.value(), 0);
  });
}

TEST_P(SolverValues, CholeskyFindsANan) {
  for_each_form([&](Type type, Embedding in) {
    for (const auto& [triangle, values] :
         {std::pair{Triangle::lower, Numbers{4, 2, 2, NAN}}, {Triangle::upper, Numbers{4, NAN, NAN, 5}}}) {
      GuardedMatrix a = in.matrix(stream(), type, 2, values);
      GuardedMatrix b = in.column(stream(), type, {1, 2});
      DeviceIndices info(stream());
      posv(handle(), hermitian(triangle, a.on_device()), b.on_device(), info);
      EXPECT_EQ(in.info(info), 2);
      EXPECT_EQ(in.block(a).front(), 2.0);
      EXPECT_EQ(in.block(b), (Numbers{1, 2}));
    }
  });
}

// Trust-region methods build a direction of negative curvature from these.
TEST_P(SolverValues, AFailedCholeskyKeepsItsLeadingRows) {
  for_each_form([&](Type type, Embedding in) {
    GuardedMatrix a = in.matrix(stream(), type, 2, {4, 6, 7, 5});
    DeviceIndices info(stream());
    potrf(handle(), hermitian(Triangle::lower, a.on_device()), info);
    EXPECT_EQ(in.info(info), 2);
    EXPECT_EQ(in.block(a), (Numbers{2, 3, 7, -4}));
  });
}

TEST_P(SolverValues, ReflectorsHaveLapacksSigns) {
  for_each_form([&](Type type, Embedding in) {
    const auto expect_qr = [&](const Numbers& column, const Numbers& factors, Number tau) {
      GuardedMatrix a = in.matrix(stream(), type, std::ssize(column), column);
      GuardedVector taus(stream(), type, a.initial().cols);
      geqrf(handle(), a.on_device(), taus.on_device());
      expect_near(in.block(a), factors, type);
      expect_near({taus.values().at(in.before)}, {tau}, type);
    };
    // A later reflector would mix the block's spare row with the next.
    if (in.after > 0) return;
    expect_qr({3, 4}, {-5, 0.5}, 1.6);
    expect_qr({3, 0}, {3, 0}, 0);
    if (is_complex(type)) expect_qr({{0, 2}}, {-2}, {1, 1});
  });
}

TEST_P(SolverValues, ReflectorsReachBothEndsOfTheRange) {
  for (const Type type : solver_types) {
    for (const double t : is_single(type) ? std::array{0x1p-147, 0x1p125} : std::array{0x1p-1072, 0x1p1021}) {
      GuardedMatrix a = Embedding{}.matrix(stream(), type, 2, {3 * t, 4 * t});
      GuardedVector tau(stream(), type, 1);
      geqrf(handle(), a.on_device(), tau.on_device());
      expect_near({a.values()[0] / t, a.values()[1], tau.values()[0]}, {-5, 0.5, 1.6}, type);
    }
  }
}

TEST_P(SolverValues, ARowMajorMatrixTakesQFromTheRight) {
  for (const Type type : solver_types) {
    GuardedMatrix v = Embedding{}.matrix(stream(), type, 2, {NAN, 0.5});
    GuardedVector tau(stream(), type, Numbers{1.6});
    GuardedMatrix rows = Embedding{}.matrix(stream(), type, 2, {3, 4, 5, 0, 0, 5});
    ormqr(handle(), Side::right, Operation::none, v.on_device(), tau.on_device(), transposed(rows.on_device()));
    expect_near(rows.values(), {-5, 0, -3, -4, -4, 3}, type);
  }
}

TEST_P(SolverValues, LeastSquaresTakesAnyScaleAndGivesTheLeastNorm) {
  for (const Type type : solver_types) {
    const double tiny = is_single(type) ? 0x1p-145 : 0x1p-1070;
    const double huge = is_single(type) ? 0x1p125 : 0x1p1021;
    for (const double t : {1.0, tiny, huge}) {
      GuardedMatrix a = Embedding{}.matrix(stream(), type, 3, {t, t, t, t, 2 * t, 3 * t});
      GuardedMatrix b = Embedding{}.column(stream(), type, {t, 4 * t, t});
      DeviceIndices info(stream());
      gels(handle(), Operation::none, a.on_device(), b.on_device(), info);
      expect_near({b.values()[0], b.values()[1]}, {2, 0}, type);

      a.upload();
      GuardedMatrix c = Embedding{}.column(stream(), type, {3 * t, 4 * t, NAN});
      gels(handle(), Operation::adjoint, a.on_device(), c.on_device(), info);
      expect_near(c.values(), {2, 1, 0}, type);
      EXPECT_EQ(info.value(), 0);
    }
  }
}

TEST_P(SolverValues, LeastSquaresReportsALowRankButSolvesAMatrixOfZeros) {
  for (const Type type : solver_types) {
    for (const double first : {1, 0}) {
      GuardedMatrix a = Embedding{}.matrix(stream(), type, 3, {first, 0, 0, 0, 0, 0});
      GuardedMatrix b = Embedding{}.column(stream(), type, {1, 2, 3});
      DeviceIndices info(stream());
      gels(handle(), Operation::none, a.on_device(), b.on_device(), info);
      EXPECT_EQ(info.value(), first == 0 ? 0 : 2);
      EXPECT_EQ(b.values(), (Numbers{first, 2 * first, 3}));
    }
  }
}

TEST_P(SolverValues, EachItemOfABatchHasItsOwnInfo) {
  for (const Type type : solver_types) {
    GuardedMatrix all = Embedding{}.matrix(stream(), type, 4, {4, 2, 2, 5, -1, 0, 0, 1, 4, 2, 2, 5});
    DeviceIndices info(stream(), 3);
    const Matrix first{all.on_device().data, type, 2, 2, 2};
    potrf(handle(), batched(hermitian(Triangle::lower, first), 3, all.on_device().ld), info);
    EXPECT_EQ(info.values(), (Integers{0, 1, 0}));
    EXPECT_EQ(all.values(), (Numbers{2, 1, 2, 2, -1, 0, 0, 1, 2, 1, 2, 2}));
  }
}

TEST_P(SolverValues, AnEmptyMatrixOnlyClearsInfo) {
  DeviceIndices info(stream(), 2);
  double* none = nullptr;
  i32* no_pivots = nullptr;
  getrf(handle(), matrix(none, 0, 3), no_pivots, info);
  EXPECT_EQ(info.values(), (Integers{0, -1}));
  potrf(handle(), batched(hermitian(Triangle::upper, matrix(none, 0, 0)), 2, 0), info);
  EXPECT_EQ(info.values(), (Integers{0, 0}));
  geqrf(handle(), matrix(none, 0, 0), vector(none, 0));
  EXPECT_EQ(last_kernel(), "none");
}

}  // namespace
}  // namespace heddle::test
