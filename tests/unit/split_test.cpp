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

TEST(Split, ASumMustCoverWhatItsFaintElementsLose) {
  const Guard guard(1024);
  const Scale clean{0, guard.demand(0), 1};
  const Scale faint{0, guard.demand(3), 1};
  EXPECT_TRUE(Guard::accepts(0, clean, clean));
  EXPECT_TRUE(Guard::accepts(-faint.demand, faint, clean));
  EXPECT_FALSE(Guard::accepts(std::nextafter(faint.demand, 0.0F), faint, clean));
  // The least sum that passes leaves three faint elements' loss under (k / 8) u of it.
  EXPECT_LE(3 * 0x1p-25 * 0x1p15, 1024 / 8.0 * u * faint.demand);
}

TEST(Split, OneOrTwoTermsMayNotDwarfTheWitnesses) {
  const Scale low{0, 0, 1};
  EXPECT_TRUE(Guard::accepts(0x1p24F, low, low));
  EXPECT_FALSE(Guard::accepts(0x1p29F, low, low));
  EXPECT_TRUE(Guard::accepts(0x1p32F, low, low));
}

TEST(Split, TheQuickVerdictAcceptsOnlyWhatTheFullOneDoes) {
  std::mt19937 random(1);
  const auto power = [&](int most) { return std::ldexp(1.0F, static_cast<int>(random() % most)); };
  int quick = 0;
  for (int round = 0; round < 10'000; ++round) {
    const Scale a{0, power(20), power(12)};
    const Scale b{0, power(20), power(12)};
    const Scale other{0, power(20), power(12)};
    const float largest = power(44);
    if (largest > Guard::largest_sure(weaker(a, other), b)) continue;
    ++quick;
    for (const float sum : {0.0F, -largest, largest / power(20)}) ASSERT_TRUE(Guard::accepts(sum, a, b));
  }
  EXPECT_GT(quick, 500);
}

TEST(Split, TwoInversesUnscaleASumAsTheShiftsDo) {
  int both_near = 0;
  for (int row = -114; row <= 140; ++row) {
    for (int col = -114; col <= 140; ++col) {
      if (inverse_for(row) == 0 || inverse_for(col) == 0) continue;
      ++both_near;
      for (const float sum : {0x1p-48F, -0x1.fffffep-25F, 0x1.000002p0F, 0x1.fffffep59F})
        ASSERT_EQ(sum * inverse_for(row) * inverse_for(col), std::ldexp(sum, -row - col)) << row << ' ' << col;
    }
  }
  EXPECT_GT(both_near, 10'000);
}

TEST(Split, TraitsTellWhatTheHalvesHold) {
  const auto traits = [](float x) {
    Remainders remainders;
    remainders.note(x);
    return remainders.traits();
  };
  EXPECT_EQ(traits(-0.0F), 0U);
  EXPECT_EQ(traits(0x1p14F + 16), 0U);
  EXPECT_EQ(traits(24), witness::off_grid);
  EXPECT_EQ(traits(0x1p14F + 1), witness::off_grid | witness::has_low);
  EXPECT_EQ(traits(0x1p14F + 4 + 0x1p-9F), witness::off_grid | witness::has_low | witness::inexact);
}

}  // namespace
}  // namespace heddle::detail::split
