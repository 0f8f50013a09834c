// Triangular routines at sizes where nearly all the work is in products, which the GPU may emulate.

#include <cmath>
#include <numbers>

#include "oracle/routines.hpp"
#include "support/on_device.hpp"
#include "support/product.hpp"

namespace heddle::test {
namespace {

HEDDLE_SUITE_ON(Triangles, "cuda", "hip");
HEDDLE_LARGE_SUITE(DominantDiagonal);

constexpr Index edge = 1100;
constexpr Index breadth = 270;

Number random_at(Index i, Index j, std::uint64_t seed) {
  return {2 * unit(i, j, seed) - 1, 2 * unit(i, j, seed + 1) - 1};
}

// Some are too small for their line's scale, which the guard must weigh.
Number draw(Index i, Index j, std::uint64_t seed, bool some_tiny) {
  return random_at(i, j, seed) * (some_tiny && unit(i, j, seed + 2) < 0.002 ? 0x1p-36 : 1);
}

// Each bit of `form` makes one choice.
oracle::Verdict judge_trmm(const Handle& handle, Type type, int form) {
  const auto bit = [&](int at) { return (form >> at & 1) != 0; };
  const bool left = bit(0);
  const bool lower = bit(1);
  const bool flipped = bit(2);
  const bool tiny = bit(3);
  const bool unit_diagonal = left != flipped;
  const bool in_place = lower != flipped;

  const Layout layout{flipped ? 'C' : 'N'};
  GuardedMatrix stored(handle.stream(), type, edge, edge, layout);
  GuardedMatrix whole(handle.stream(), type, edge, edge, layout);
  const auto inside = [&](Index i, Index j) { return i == j ? !unit_diagonal : (i > j) == lower; };
  stored.fill([&](Index i, Index j) { return inside(i, j) ? draw(i, j, 1, tiny) : NAN; });
  whole.fill([&](Index i, Index j) { return inside(i, j) ? draw(i, j, 1, tiny) : static_cast<double>(i == j); });
  // Some have enough columns for a GPU's largest tiles.
  const Index many = form % 5 == 0 && is_gpu(handle.stream().device()) ? 1500 : breadth;
  const auto [rows, cols] = left ? std::pair(edge, many) : std::pair(many, edge);
  GuardedMatrix b(handle.stream(), type, rows, cols);
  GuardedMatrix other(handle.stream(), type, rows, cols);
  // Under tiny elements, each result is one term, so that a loss would show.
  const auto is_selected = [&](Index i, Index j) { return left ? i == j * 4 : j == i * 4; };
  b.fill([&](Index i, Index j) { return !tiny || is_selected(i, j) ? draw(i, j, 5, tiny) : 0; });
  GuardedMatrix& c = in_place ? b : other;

  Matrix a = stored.on_device();
  a.form = {Structure::triangular, lower != flipped ? Triangle::lower : Triangle::upper,
            unit_diagonal ? Diagonal::unit : Diagonal::stored};
  trmm(handle, left ? Side::left : Side::right, -3, a, b.on_device(), c.on_device());
  return oracle::check_gemm(-3, left ? whole.initial() : b.initial(), left ? b.initial() : whole.initial(), 0,
                            c.initial(), c.result(), 4e7);
}

TEST_P(Triangles, LargeMultipliesKeepTheBoundInEveryForm) {
  for (const Type type : {Type::f32, Type::c32, Type::f64, Type::c64}) {
    for (int form = 0; form < 16; form += on_fibers() ? 5 : 1) {
      const oracle::Verdict verdict = judge_trmm(handle(), type, form);
      EXPECT_TRUE(verdict.passed()) << name_of(type) << " in form " << form << ": " << verdict.complaint();
    }
  }
}

TEST_P(Triangles, AnInfReachesOnlyTheRowsBelowIt) {
  constexpr Index row = 700;
  for (const Type type : {Type::f32, Type::f64}) {
    GuardedMatrix a(stream(), type, edge, edge);
    GuardedMatrix b(stream(), type, edge, breadth);
    a.fill([](Index i, Index j) { return i >= j ? 1 : NAN; });
    b.fill([](Index i, Index j) { return i == row && j % 100 == 0 ? INFINITY : 1; });
    trmm(handle(), Side::left, 1, triangular(Triangle::lower, a.on_device()), b.on_device(), b.on_device());
    const std::vector<Number> values = b.values();
    for (Index e = 0; e < edge * breadth; ++e) {
      ASSERT_EQ(values[e].real(), e % edge >= row && e / edge % 100 == 0 ? INFINITY : e % edge + 1.0) << e;
    }
  }
}

TEST_P(Triangles, ANanReachesOnlyItsRowAndColumnOfAGramMatrix) {
  constexpr Index n = 2100;
  constexpr Index k = 3000;
  constexpr Index row = 700;
  GuardedMatrix a(stream(), Type::f32, n, k);
  GuardedMatrix c(stream(), Type::f32, n, n);
  a.fill([](Index i, Index l) { return i == row && l == 99 ? NAN : 1; });
  c.fill([](Index /*i*/, Index /*j*/) { return 5; });
  syrk(handle(), 1, a.on_device(), 2, symmetric(Triangle::lower, c.on_device()));
  const std::vector<Number> values = c.values();
  for (Index e = 0; e < n * n; ++e) {
    const auto [j, i] = std::div(e, n);
    const double found = values[e].real();
    ASSERT_TRUE(i >= j && (i == row || j == row) ? std::isnan(found) : found == (i >= j ? k + 10 : 5)) << i << ' ' << j;
  }
}

// The error of a multiply, or the residual of a solve, relative in the Frobenius norm and in units of roundoff. The
// diagonal is exact, and all other terms together are a hundredth of its size, so only roundings at its size count.
double roundings_in(const Handle& handle, Type type, bool solves, Triangle triangle, Index n) {
  constexpr Index cols = 260;
  GuardedMatrix a(handle.stream(), type, n, n);
  GuardedMatrix b(handle.stream(), type, n, cols);
  a.fill([&](Index i, Index j) -> Number {
    if (i == j) return std::copysign(1, random_at(i, j, 1).real());
    return (i > j) == (triangle == Triangle::lower) ? random_at(i, j, 1) / (3.0 * static_cast<double>(n)) : 0;
  });
  b.fill([](Index i, Index j) { return random_at(i, j, 5); });
  const ConstMatrix factor = triangular(triangle, a.on_device());
  solves ? trsm(handle, Side::left, 1, factor, b.on_device())
         : trmm(handle, Side::left, 1, factor, b.on_device(), b.on_device());
  const ConstMatrix before = b.initial();
  const ConstMatrix after = b.result();
  const oracle::Verdict verdict =
      oracle::check_gemm(1, a.initial(), solves ? after : before, 0, before, solves ? before : after, 1e7);
  EXPECT_TRUE(verdict.passed()) << verdict.complaint();
  return verdict.error() / (type == Type::f32 || type == Type::c32 ? 0x1p-24 : 0x1p-53);
}

// One rounding to nearest is uniform within half a unit in the last place, so its root mean square is at most this.
constexpr double one_rounding = 1 / std::numbers::sqrt3;

TEST_P(DominantDiagonal, AMultiplyRoundsEachResultOnce) {
  for (const Type type : {Type::f32, Type::f64, Type::c32, Type::c64}) {
    for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
      for (const Index n : {Index{31}, edge})
        EXPECT_LE(roundings_in(handle(), type, false, triangle, n), one_rounding) << name_of(type) << ' ' << n;
    }
  }
}

TEST_P(DominantDiagonal, ASolveRoundsEachResultOnceForEachHalving) {
  for (const Type type : {Type::f32, Type::f64, Type::c32, Type::c64}) {
    for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
      for (const auto& [n, halvings] : {std::pair<Index, int>{31, 0}, {edge, 6}}) {
        if (on_fibers() && n == edge && type != Type::f32) continue;
        EXPECT_LE(roundings_in(handle(), type, true, triangle, n), one_rounding * std::sqrt(1 + halvings))
            << name_of(type) << ' ' << n;
      }
    }
  }
}

}  // namespace
}  // namespace heddle::test
