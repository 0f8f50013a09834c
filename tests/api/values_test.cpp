// Special values and extreme sizes in the routines beyond gemm, through the native API.

#include <cmath>

#include "support/on_device.hpp"
#include "support/product.hpp"

namespace heddle::test {
namespace {

using Numbers = std::vector<Number>;

class Values : public OnDevice {
 protected:
  template <class Real>
  Real norm_of(const Numbers& values, Index inc = 1) {
    GuardedVector x(stream(), type_of<Real>, values);
    Real norm = -1;
    nrm2(handle(), Vector{x.on_device().data, type_of<Real>, std::ssize(values), inc}, &norm);
    return norm;
  }

  std::pair<Index, Index> extremes_of(const Numbers& values) {
    GuardedVector x(stream(), Type::f32, values);
    std::pair<Index, Index> found;
    iamax(handle(), x.on_device(), &found.first);
    iamin(handle(), x.on_device(), &found.second);
    return found;
  }

  GuardedMatrix filled(Type type, Index rows, Index cols, const Filler& filler, Layout layout = {}) {
    GuardedMatrix a(stream(), type, rows, cols, layout);
    a.fill(filler);
    return a;
  }
};
HEDDLE_RUN_ON_EVERY_DEVICE(Values);

TEST_P(Values, Nrm2NeitherOverflowsNorUnderflows) {
  EXPECT_EQ(norm_of<float>({2e20}), 2e20F);
  EXPECT_EQ(norm_of<float>({2e-28}), 2e-28F);
  EXPECT_DOUBLE_EQ(norm_of<double>({3e200, 4e200}), 5e200);
  EXPECT_DOUBLE_EQ(norm_of<double>({3e-200, 4e-200}), 5e-200);
  EXPECT_DOUBLE_EQ(norm_of<double>({3 * 0x1p-472, 4 * 0x1p-472}), 5 * 0x1p-472);
  EXPECT_DOUBLE_EQ(norm_of<double>({3 * 0x1.4p468, 4 * 0x1.4p468}), 5 * 0x1.4p468);
  EXPECT_EQ(norm_of<double>({3, 4}, -1), 5);
  EXPECT_EQ(norm_of<double>({}), 0);
  EXPECT_EQ(norm_of<double>({1, INFINITY}), INFINITY);
  for (const double other : {1e-300, 1.0, 1e300}) EXPECT_TRUE(std::isnan(norm_of<double>({other, NAN})));
}

TEST_P(Values, IamaxFollowsNetlibOnNanAndTies) {
  using Found = std::pair<Index, Index>;
  EXPECT_EQ(extremes_of({5, INFINITY, NAN, 8, 9}), Found(1, 0));
  EXPECT_EQ(extremes_of({0, NAN, 2}), Found(2, 0));
  EXPECT_EQ(extremes_of({NAN, INFINITY, 0}), Found(0, 0));
  EXPECT_EQ(extremes_of({}), Found(-1, -1));
  Numbers ties(100'000, 2);
  ties[70'001] = ties[40'003] = ties[99'999] = -3;
  ties[50'002] = ties[90'000] = 1;
  EXPECT_EQ(extremes_of(ties), Found(40'003, 50'002));
}

TEST_P(Values, AnEmptyMatrixLeavesYAlone) {
  GuardedVector y(stream(), Type::f32, {1, 2});
  const float* const null = nullptr;
  gemv(handle(), 1, transposed(matrix(null, 0, 2)), vector(null, 0), 2, y.on_device());
  EXPECT_EQ(y.values(), (Numbers{1, 2}));
}

TEST_P(Values, TrsmWithAlphaZeroGivesZeros) {
  for (const Passing passing : all_passings) {
    GuardedMatrix a(stream(), Type::f64, 70, 70);
    GuardedMatrix b(stream(), Type::f64, 70, 3);
    TestScalar zero(handle(), Type::f64, 0, passing);
    trsm(handle(), Side::left, zero.argument(), triangular(Triangle::lower, a.on_device()), b.on_device());
    EXPECT_EQ(b.values(), Numbers(210, 0));
  }
}

TEST_P(Values, TrsvDividesByADiagonalWithNoReciprocal) {
  GuardedMatrix a = filled(Type::f32, 2, 2, [](Index, Index) { return 0x1p-140; });
  GuardedVector x(stream(), Type::f32, {0x1p-139, 0x1p-138});
  trsv(handle(), triangular(Triangle::lower, a.on_device()), x.on_device());
  EXPECT_EQ(x.values(), (Numbers{2, 2}));
}

TEST_P(Values, RotmgRescalesWeightsThatAreFarFromOne) {
  double d1 = 0x1p-70;
  double d2 = 0x1p60;
  double x1 = 3;
  const double y1 = 0x1p-66;
  std::array<double, 5> h{};
  const double norm = d1 * x1 * x1 + d2 * y1 * y1;
  rotmg(handle(), &d1, &d2, &x1, vector(&y1, 1), vector(h.data(), 5));
  EXPECT_EQ(h[0], -1);
  EXPECT_DOUBLE_EQ(h[1] * 3 + h[3] * y1, x1);
  EXPECT_NEAR(h[2] * 3 + h[4] * y1, 0, 0x1p-50 * std::abs(h[2]));
  EXPECT_DOUBLE_EQ(d1 * x1 * x1, norm);
  for (const double d : {d1, d2}) EXPECT_LT(std::abs(std::log2(d)), 24);
}

TEST_P(Values, ZerosOutsideATriangleNeverMeetAnInf) {
  constexpr Index n = 100;
  GuardedMatrix a = filled(Type::f32, n, n, [](Index, Index) { return 1; });
  const Matrix lower = triangular(Triangle::lower, a.on_device());
  const Filler last_is_inf = [](Index i, Index) { return i == n - 1 ? INFINITY : 1; };
  GuardedMatrix b = filled(Type::f32, n, 1, last_is_inf);
  trmm(handle(), Side::left, 1, lower, b.on_device(), b.on_device());
  GuardedMatrix x = filled(Type::f32, n, 1, last_is_inf);
  trmv(handle(), lower, Vector{x.on_device().data, Type::f32, n});
  EXPECT_EQ(x.values(), b.values());
  EXPECT_EQ(b.values()[n - 2], Number(n - 1));
}

// The flat faces never make a transposed output.
TEST_P(Values, RowMajorOutputsMatchColumnMajorOnes) {
  constexpr Index n = 40;
  const Filler whole = [](Index i, Index j) {
    return Number(std::floor(9 * unit(i, j, 1)), std::floor(9 * unit(i, j, 2)));
  };
  GuardedMatrix a = filled(Type::c64, n, n, whole);
  const Matrix in = a.on_device();
  const Vector x{in.data, in.type, n, 1};
  const Vector y{in.data, in.type, n, n};
  const c64 alpha(2, 1);
  const auto results = [&](char trans) {
    GuardedMatrix c = filled(Type::c64, n, n, whole, {trans});
    const Matrix out = c.on_device();
    gerc(handle(), alpha, x, y, out);
    syr2(handle(), alpha, x, y, hermitian(Triangle::upper, out));
    syr2k(handle(), alpha, in, transposed(in), 2, hermitian(Triangle::lower, out));
    gemm(handle(), alpha, in, hermitian(Triangle::lower, transposed(in)), 1, out);
    trmm(handle(), Side::right, alpha, triangular(Triangle::upper, in), out, out);
    geam(handle(), alpha, adjoint(in), 1, out, out);
    dgmm(handle(), Side::left, out, y, out);
    return c.values();
  };
  EXPECT_TRUE(results('T') == results('N'));
}

TEST_P(Values, SixteenBitProductsMayGiveF32) {
  for (const Type type : {Type::f16, Type::bf16}) {
    for (const Index n : {5, 300}) {
      GuardedMatrix a = filled(type, n, n, [](Index, Index) { return 255; });
      GuardedMatrix c(stream(), Type::f32, n, n);
      gemm(handle(), 0.5, a.on_device(), transposed(a.on_device()), 0, c.on_device());
      if (n == 300) expect_fast_kernel(type);
      // Past 2^24 the sum is rounded, so the larger case checks to within that.
      for (const Number value : c.values())
        ASSERT_NEAR(value.real(), 0.5 * 255 * 255 * n, 2 * (n + 8) * 0x1p-24 * value.real());
    }
  }
}

TEST_P(Values, GemvWithALeadingDimensionPastTwoToThe30) {
  constexpr Index ld = (Index{1} << 30) + 1;
  const auto memory = sparse_memory(device(), (2 * ld + 2) * sizeof(float));
  const Matrix a{memory.get(), Type::f32, 2, 3, ld};
  transfer(stream(), a, filled(Type::f32, 2, 3, [](Index, Index j) { return j + 1; }).on_device());
  GuardedVector x(stream(), Type::f32, {1, 1, 1});
  GuardedVector y(stream(), Type::f32, 2);
  gemv(handle(), 1, a, x.on_device(), 0, y.on_device());
  EXPECT_EQ(y.values(), (Numbers{6, 6}));
  float sum = 0;
  asum(handle(), Vector{memory.get(), Type::f32, 3, ld}, &sum);
  EXPECT_EQ(sum, 6);
}

TEST_P(Values, LongGemvAndDotAreRightAndRepeat) {
  constexpr Index m = 3'000'000;
  GuardedMatrix a(stream(), Type::f32, m, 2);
  a.randomise(1);
  const Vector column{a.on_device().data, Type::f32, m};
  GuardedVector y(stream(), Type::f32, 2);
  float square = 0;
  dot(handle(), column, column, &square);
  EXPECT_NEAR(square, m / 3.0, m / 300.0);
  gemv(handle(), 1, transposed(a.on_device()), column, 0, y.on_device());
  const Numbers first = y.values();
  EXPECT_NEAR(first[0].real(), square, m * 0x1p-24 * square);
  for (int run = 0; run < (on_fibers() ? 2 : 20); ++run) {
    float again = 0;
    dot(handle(), column, column, &again);
    gemv(handle(), 1, transposed(a.on_device()), column, 0, y.on_device());
    ASSERT_EQ(again, square);
    ASSERT_EQ(y.values(), first);
  }
}

TEST_P(Values, ViewsThatDoNotSuitARoutineAreRefused) {
  GuardedMatrix square(stream(), Type::f64, 4, 4);
  const Matrix a = square.on_device();
  const Vector x{a.data, a.type, 4};
  EXPECT_TRUE(refuses([&] { trsv(handle(), a, x); }, Status::invalid_value, "trsv: A must be a triangular() view"));
  EXPECT_TRUE(refuses([&] { syr(handle(), 1, x, a); }, Status::invalid_value, "symmetric() or hermitian()"));
  EXPECT_TRUE(refuses([&] { gemv(handle(), 1, banded(static_cast<double*>(a.data), 4, 4, 1, 1, 2), x, 0, x); },
                      Status::invalid_size, "lda is 2, but A has 1 + 1 + 1 diagonals"));
  EXPECT_TRUE(refuses([&] { copy(handle(), batched(x, 2, Index{4}), x); }, Status::invalid_size,
                      "each of the batch's 2 items"));
  EXPECT_TRUE(refuses([&] { copy(handle(), batched(x, 2, Index{4}), batched(x, 3, Index{4})); }, Status::invalid_size,
                      "a batch of 3"));
  EXPECT_TRUE(refuses([&] { scal(handle(), 2, batched(x, 1000, Index{4})); }, Status::invalid_size,
                      "the end of its allocation"));
}

TEST(Rotations, NeitherOverflowNorUnderflow) {
  const Handle cpu{Stream(Device::cpu())};
  const auto expect_three_four_five = [&]<class T>(T unit) {
    for (const bool by_views : {false, true}) {
      std::array<T, 4> v{3 * unit, 4 * unit};
      by_views ? rotg(cpu, Slot(v.data()), &v[1], &v[2], &v[3]) : rotg(cpu, v.data(), &v[1], &v[2], &v[3]);
      EXPECT_EQ(v[0], 5 * unit);
      EXPECT_EQ(v[2], T{3} / 5);
      EXPECT_EQ(v[3], T{4} / 5);
    }
  };
  for (const float unit : {0x1p-149F, 1.0F, 0x1p125F}) expect_three_four_five(unit);
  for (const double unit : {0x1p-1074, 0x1p-540, 1.0, 0x1p510, 0x1p1021}) expect_three_four_five(unit);
}

}  // namespace
}  // namespace heddle::test
