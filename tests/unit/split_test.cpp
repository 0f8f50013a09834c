// The facts that the derivation in docs/accuracy.md rests on.

#include "kernels/split.hpp"

#include <gtest/gtest.h>

#include <random>

namespace heddle::detail::split {
namespace {

constexpr double u = 0x1p-24;

TEST(Split, ScalingBringsAnyNormalPeakIntoRangeAndBack) {
  for (int exponent = -126; exponent <= 127; ++exponent) {
    for (const float fraction : {1.0F, 2 - 0x1p-23F}) {
      const float peak = std::ldexp(fraction, exponent);
      const int shift = shift_for(magnitude_bits(-peak));
      ASSERT_EQ(scaled(peak, shift), fraction * 0x1p14F);
      ASSERT_EQ(scaled(fraction * 0x1p14F, -shift), peak);
    }
  }
}

TEST(Split, HalvesLoseNoMoreThanTheGuardAssumes) {
  std::mt19937 random(1);
  std::uniform_real_distribution<float> exponent(-40, 15);
  for (const Index k : {min_k, Index{5000}, Index{1} << 24}) {
    const Guard guard(k);
    for (int round = 0; round < 300'000; ++round) {
      const float x = std::exp2(exponent(random));
      const Halves halves = halves_of(x);
      const double loss = std::fabs(double{x} - widen(halves.high) - widen(halves.low));
      ASSERT_LE(loss, guard.is_faint(x, x) ? std::max(0x1p-25, 4 * u * x) : static_cast<double>(k) / 8 * u * x) << x;
    }
  }
}

TEST(Split, TheGuardAsksNothingOfCleanLinesAndNeverPassesSpecialValues) {
  const Guard guard(1024);
  const float clean = guard.demand(magnitude_bits(1), 0);
  EXPECT_TRUE(Guard::covers(0, clean, clean));
  for (const float special : {INFINITY, NAN}) {
    EXPECT_FALSE(Guard::covers(INFINITY, guard.demand(magnitude_bits(special), 0), clean));
  }
  // The least sum that passes leaves three faint elements' loss under (k / 8) u of it.
  const float least = guard.demand(magnitude_bits(1), 3);
  EXPECT_FALSE(Guard::covers(std::nextafter(least, 0.0F), least, clean));
  EXPECT_LE(3 * 0x1p-25 * 0x1p15, 1024 / 8.0 * u * least);
}

TEST(Split, OneFaintElementIsExcusedOnlyWhereItMeetsAZero) {
  std::array<float, 2> partner{5, 0};
  const Operand others{partner.data(), Type::f32, false, 1, 2, 1, 1};
  const std::uint32_t peak = magnitude_bits(1);
  EXPECT_TRUE(Guard::lost_nothing({peak, 1, 1}, others, 0));
  EXPECT_FALSE(Guard::lost_nothing({peak, 1, 0}, others, 0));
  EXPECT_FALSE(Guard::lost_nothing({peak, 2, 1}, others, 0));
  EXPECT_FALSE(Guard::lost_nothing({magnitude_bits(NAN), 0, 0}, others, 0));
}

}  // namespace
}  // namespace heddle::detail::split
