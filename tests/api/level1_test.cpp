#include <cmath>
#include <random>

#include "oracle/routines.hpp"
#include "support/guarded.hpp"
#include "support/on_device.hpp"

namespace heddle::test {
namespace {

HEDDLE_SUITE(Level1);
HEDDLE_LARGE_SUITE(LongVectors);

using Numbers = std::vector<Number>;

struct VectorCase {
  Type type;
  Index n;
  Index incx;
  Index incy;
  Index x_offset;
  Index y_offset;
  Number alpha;
  Passing passing;
};

void expect_all_three_right(Handle handle, const VectorCase& c) {
  SCOPED_TRACE(testing::Message() << name_of(c.type) << " n " << c.n << " inc " << c.incx << ' ' << c.incy << " offset "
                                  << c.x_offset << ' ' << c.y_offset << " alpha " << c.alpha);
  GuardedVector x(handle.stream(), c.type, c.n, c.incx, c.x_offset);
  GuardedVector y(handle.stream(), c.type, c.n, c.incy, c.y_offset);
  TestScalar alpha(handle, c.type, c.alpha, c.passing);
  const auto expect = [](const oracle::Verdict& verdict) { EXPECT_TRUE(verdict.passed()) << verdict.complaint(); };
  x.storage().randomise(1);

  copy(handle, x.on_device(), y.on_device());
  expect(oracle::check_copy(x.initial(), y.result()));

  y.storage().randomise(2);
  axpy(handle, alpha.argument(), x.on_device(), y.on_device());
  expect(oracle::check_axpy(alpha.exact(), x.initial(), y.initial(), y.result()));

  y.storage().upload();
  scal(handle, alpha.argument(), y.on_device());
  expect(oracle::check_scal(alpha.exact(), y.initial(), y.result()));
  expect(oracle::check_copy(x.initial(), x.result()));
}

TEST_P(LongVectors, DenseOnesOfEveryTypeAndAlignment) {
  for (const Type type : all_types) {
    for (const Index offset : {0, 1, 3}) {
      for (const Index n : {1, 2, 17, 140'001}) {
        expect_all_three_right(handle(), {type, n, 1, 1, offset, offset, {-3.0, 0.7}, Passing::by_value});
      }
    }
  }
}

TEST_P(Level1, RandomCases) {
  std::mt19937_64 random(1);
  const auto one_of = [&](const auto& choices) { return choices[random() % choices.size()]; };
  for (int round = 0; round < 400; ++round) {
    const Type type = one_of(all_types);
    const Number alpha = one_of(std::array<Number, 4>{0, 1, -2, {is_integer(type) ? 77 : 0.3, -1.7}});
    expect_all_three_right(handle(),
                           {type, static_cast<Index>(random() % 3000) + (round % 20 == 0 ? 140'000 : 0),
                            one_of(std::array{1, 1, 1, 0, -1, 3, -2}), one_of(std::array{1, 1, 1, -1, 2}),
                            one_of(std::array{0, 0, 1}), one_of(std::array{0, 0, 1}), alpha, one_of(all_passings)});
  }
}

TEST_P(LongVectors, InTheMillions) {
  expect_all_three_right(handle(), {Type::f32, 5'000'003, 1, 1, 0, 0, 1.5, Passing::device_pointer});
  expect_all_three_right(handle(), {Type::f16, 3'000'001, -1, 2, 0, 0, 1.5, Passing::by_value});
}

TEST_P(Level1, ScalByZeroKeepsNanAndMakesItOfInf) {
  for (const Type type : {Type::f16, Type::bf16, Type::f32, Type::f64}) {
    GuardedVector x(stream(), type, {NAN, INFINITY});
    scal(handle(), 0, x.on_device());
    for (const Number value : x.values()) EXPECT_TRUE(std::isnan(value.real()));
  }
}

TEST_P(Level1, ScalByISpreadsNanToBothParts) {
  GuardedVector x(stream(), Type::c64, Numbers{Number(NAN, 0)});
  scal(handle(), c64(0, 1), x.on_device());
  EXPECT_TRUE(std::isnan(x.values()[0].real()));
  EXPECT_TRUE(std::isnan(x.values()[0].imag()));
}

TEST_P(Level1, ARealAlphaScalesComplexPartsSeparately) {
  GuardedVector x(stream(), Type::c32, Numbers{Number(INFINITY, 3)});
  scal(handle(), 2, x.on_device());
  EXPECT_EQ(x.values(), Numbers{Number(INFINITY, 6)});
}

TEST_P(Level1, AZeroIncrementInYAppliesUpdatesInOrder) {
  GuardedVector x(stream(), Type::f32, {1, 2, 3, 4});
  GuardedVector y(stream(), Type::f32, Numbers{10});
  const Vector repeated{y.on_device().data, Type::f32, 4, 0};
  axpy(handle(), 2, x.on_device(), repeated);
  EXPECT_EQ(y.values(), Numbers{30});
  copy(handle(), x.on_device(), repeated);
  EXPECT_EQ(y.values(), Numbers{4});
}

TEST_P(Level1, ANegativeIncrementWalksFromTheEnd) {
  GuardedVector x(stream(), Type::f64, {1, 2, 3});
  GuardedVector y(stream(), Type::f64, {0, 0, 0});
  axpy(handle(), 1, Vector{x.on_device().data, Type::f64, 3, -1}, y.on_device());
  EXPECT_EQ(y.values(), (Numbers{3, 2, 1}));
}

TEST_P(Level1, AxpyWithAlphaZeroIgnoresNanInX) {
  for (const Passing passing : all_passings) {
    GuardedVector x(stream(), Type::f32, 2);
    GuardedVector y(stream(), Type::f32, {5, 6});
    TestScalar zero(handle(), Type::f32, 0, passing);
    axpy(handle(), zero.argument(), x.on_device(), y.on_device());
    EXPECT_EQ(y.values(), (Numbers{5, 6}));
  }
}

TEST_P(Level1, AxpyTakesOneVectorAsBothOperands) {
  GuardedVector x(stream(), Type::f32, Numbers(100, 2));
  axpy(handle(), 3, x.on_device(), x.on_device());
  EXPECT_EQ(x.values(), Numbers(100, 8));
}

TEST_P(Level1, CopyKeepsEveryBit) {
  for (const Type type : all_types) {
    GuardedVector x(stream(), type, 100);  // All NaNs with a payload.
    GuardedVector y(stream(), type, Numbers(100, 0));
    copy(handle(), x.on_device(), y.on_device());
    EXPECT_TRUE(y.storage().bytes() == x.storage().bytes());
  }
}

}  // namespace
}  // namespace heddle::test
