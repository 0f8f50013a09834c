// The arithmetic of the modular FP64 product, run on the CPU.

#include "kernels/modular.hpp"

#include <gtest/gtest.h>

#include <random>
#include <vector>

namespace heddle::detail::modular {
namespace {

using C = Complex<double>;
__extension__ using Big = __int128;

template <class T>
Scaling<T> scaling_of(const std::vector<T>& line, bool is_fine = false) {
  LineStats stats;
  for (const T& x : line) stats.add(x);
  return {stats, std::ssize(line), system_for<T>(is_fine).most_squares};
}

Big value_of(BiasedInteger x) { return (Big{x.high} << 32U) + x.low - BiasedInteger::bias; }

// The sum of products of residues, as the tensor cores and their epilogue find it.
template <class Residue>
std::uint32_t residue_of_sum(const Modulus& modulus, std::size_t k, Residue residue) {
  std::uint32_t sum = 0;
  for (std::size_t l = 0; l < k; ++l) sum += residue(0, l) * residue(1, l);
  return modulus.shorten(sum);
}

template <class T, class Residue>
double rebuilt(const System<T>& system, int part, Residue residue) {
  return system.template rebuild<1>(part, [&](int index, int /*e*/) { return residue(index); })[0];
}

std::vector<double> random_line(std::mt19937_64& random, std::size_t k, double spread) {
  std::uniform_real_distribution<double> uniform(-1, 1);
  std::vector<double> line(k);
  for (double& x : line) x = uniform(random) * std::exp2(spread * uniform(random));
  return line;
}

// The usual system, and the fine one.
class Moduli : public testing::TestWithParam<bool> {};
INSTANTIATE_TEST_SUITE_P(, Moduli, testing::Bool());

TEST_P(Moduli, RebuildsTheExactSumOfTheRoundedLines) {
  std::mt19937_64 random(1);
  const auto& system = system_for<f64>(GetParam());
  for (int trial = 0; trial < 600; ++trial) {
    std::array lines{random_line(random, 300, trial % 50), random_line(random, 300, trial % 7)};
    // A line times itself, or its negative, comes nearest to the limit of the moduli.
    if (trial % 3 != 0)
      std::ranges::transform(lines[0], lines[1].begin(), [&](double x) { return trial % 3 == 1 ? x : -x; });
    const std::array scalings{scaling_of(lines[0], GetParam()), scaling_of(lines[1], GetParam())};
    const auto to_integer = [&](int side, std::size_t l) { return scalings[side].to_integer(lines[side][l]); };
    Big exact = 0;
    for (std::size_t l = 0; l < 300; ++l) exact += value_of(to_integer(0, l)) * value_of(to_integer(1, l));
    const double found = rebuilt(system, 0, [&](int index) {
      const Modulus& modulus = system.moduli[index];
      return residue_of_sum(modulus, 300,
                            [&](int side, std::size_t l) { return modulus.reduce(modulus.one(to_integer(side, l))); });
    });
    ASSERT_NEAR(found, static_cast<double>(exact), 0x1p-52 * std::abs(found)) << trial;
  }
}

TEST_P(Moduli, TwoProductsGiveBothPartsOfAComplexOne) {
  std::mt19937_64 random(2);
  const auto& system = system_for<C>(GetParam());
  for (int trial = 0; trial < 200; ++trial) {
    std::array<std::vector<C>, 2> lines;
    for (auto& line : lines) {
      const std::vector<double> parts = random_line(random, 600, trial % 30);
      for (std::size_t l = 0; l < 300; ++l) line.push_back({parts[2 * l], parts[2 * l + 1]});
    }
    const std::array scalings{scaling_of(lines[0], GetParam()), scaling_of(lines[1], GetParam())};
    const auto re = [&](int side, std::size_t l) { return scalings[side].to_integer(lines[side][l].re); };
    const auto im = [&](int side, std::size_t l) { return scalings[side].to_integer(lines[side][l].im); };
    std::array<Big, 2> exact{};
    for (std::size_t l = 0; l < 300; ++l) {
      exact[0] += value_of(re(0, l)) * value_of(re(1, l)) - value_of(im(0, l)) * value_of(im(1, l));
      exact[1] += value_of(re(0, l)) * value_of(im(1, l)) + value_of(im(0, l)) * value_of(re(1, l));
    }
    for (const int part : {0, 1}) {
      const double found = rebuilt(system, part, [&](int index) {
        const Modulus& modulus = system.moduli[index];
        const auto complex_residue = [&](bool backwards) {
          return residue_of_sum(modulus, 300, [&](int side, std::size_t l) {
            return modulus.complex_residues(re(side, l), im(side, l))[backwards ? 1 : 0];
          });
        };
        return part == 0 ? complex_residue(false) + complex_residue(true)
                         : complex_residue(false) + modulus.p - complex_residue(true);
      });
      ASSERT_NEAR(found, static_cast<double>(exact[part]), 0x1p-52 * std::abs(found)) << trial;
    }
  }
}

TEST_P(Moduli, ASumThatFp64HoldsComesOutExactly) {
  std::mt19937_64 random(3);
  const auto& system = system_for<f64>(GetParam());
  for (int shift = 0; shift <= (GetParam() ? 63 : 56); ++shift) {
    for (int trial = 0; trial < 100; ++trial) {
      const Big exact = Big{static_cast<std::int64_t>(random()) >> (10 + trial % 54)} * (Big{1} << shift);
      const double found = rebuilt(system, 0, [&](int index) {
        const Big p = system.moduli[index].p;
        return static_cast<std::uint32_t>((exact % p + p) % p);
      });
      ASSERT_EQ(found, static_cast<double>(exact));
    }
  }
}

TEST(Modular, ReductionsHoldAtTheEndsOfTheirRanges) {
  const auto expect_right = [](const Modulus& modulus) {
    for (std::uint32_t back = 1; back < 1000; ++back) {
      for (const std::uint32_t large : {(1U << 24U) - back, (1U << 31U) - back, -back})
        ASSERT_EQ(modulus.shorten(large), large % modulus.p);
      ASSERT_EQ(modulus.reduce((1U << 22U) - back), ((1U << 22U) - back) % modulus.p);
      const std::int32_t negative = static_cast<std::int32_t>(back) - (1 << 30) - 1;
      ASSERT_EQ((Index{modulus.shorten_signed(negative)} - negative) % modulus.p, 0);
    }
  };
  std::ranges::for_each(system_for<f64>(true).moduli, expect_right);
  std::ranges::for_each(system_for<C>(true).moduli, expect_right);
  static_assert(255 + Index{255} * 255 * longest_run < Index{1} << 31);
}

TEST(Modular, WhatTheGuardAcceptsIsWithinTheBound) {
  std::mt19937_64 random(4);
  int accepted = 0;
  constexpr int trials = 2000;
  for (int trial = 0; trial < trials; ++trial) {
    const auto k = static_cast<std::size_t>(min_k + trial);
    const std::array lines{random_line(random, k, trial % 40), random_line(random, k, trial % 40)};
    const std::array scalings{scaling_of(lines[0]), scaling_of(lines[1])};
    long double loss = 0;
    long double size = 0;
    std::uint32_t magnitudes = 0;
    for (std::size_t l = 0; l < k; ++l) {
      // Each rounding is counted at its worst, and all with one sign.
      loss +=
          (scalings[0].line().unscale * std::abs(lines[1][l]) + scalings[1].line().unscale * std::abs(lines[0][l])) / 2;
      size += std::abs(lines[0][l] * lines[1][l]);
      magnitudes += scalings[0].magnitude(lines[0][l]) * scalings[1].magnitude(lines[1][l]);
    }
    const bool accepts_it = accepts<f64>(magnitudes, scalings[0].line().limits, scalings[1].line().limits);
    accepted += accepts_it ? 1 : 0;
    ASSERT_TRUE(!accepts_it || loss <= 0x1p-53L * k * size) << trial;
    ASSERT_TRUE(accepts_it || trial % 40 > 2) << "ordinary data were refused in trial " << trial;
  }
  EXPECT_LT(accepted, trials);
}

// The worst partner of a line has its large parts where the line has its small ones.
TEST(Modular, TwoFlatLinesMeetTheGuardsConditionsInTheirWorstOrder) {
  std::mt19937_64 random(5);
  int flat = 0;
  constexpr int trials = 1000;
  for (int trial = 0; trial < trials; ++trial) {
    const auto k = static_cast<std::size_t>(min_k + 4 * trial);
    std::array lines{random_line(random, k, trial % 20 / 10.0), random_line(random, k, trial % 7 / 4.0)};
    std::fill_n(lines[0].begin(), trial % 5 * k / 10, 0);
    lines[1][0] *= trial % 3 * 8;
    const auto magnitude = [](double x) { return std::abs(x); };
    std::ranges::sort(lines[0], std::less(), magnitude);
    std::ranges::sort(lines[1], std::greater(), magnitude);
    const std::array found{scaling_of(lines[0]).line(), scaling_of(lines[1]).line()};
    if (!found[0].limits.is_flat() || !found[1].limits.is_flat()) continue;
    ++flat;
    long double loss = 0;
    long double size = 0;
    for (std::size_t l = 0; l < k; ++l) {
      loss += (found[0].unscale * std::abs(lines[1][l]) + found[1].unscale * std::abs(lines[0][l])) / 2;
      size += std::abs(lines[0][l] * lines[1][l]);
    }
    const std::array peaks{std::abs(lines[0].back()), std::abs(lines[1].front())};
    ASSERT_LE(loss, 0x1p-53L * k * size) << trial;
    ASSERT_GT(size, 3 * peaks[0] * peaks[1]) << trial;
    ASSERT_GT(size, 0x1p52 * std::max(peaks[0] * found[1].unscale, peaks[1] * found[0].unscale)) << trial;
  }
  EXPECT_GT(flat, trials / 20);
  EXPECT_LT(flat, trials / 2);
}

TEST(Modular, NormalDataAreFlatAndAComplexLineWithOnePartIsNot) {
  std::mt19937_64 random(6);
  std::normal_distribution<double> normal;
  std::vector<double> real(1024);
  std::vector<C> complex(real.size());
  for (int trial = 0; trial < 500; ++trial) {
    for (double& x : real) x = normal(random);
    for (C& x : complex) x = {normal(random), normal(random)};
    ASSERT_TRUE(scaling_of(real).line().limits.is_flat() && scaling_of(complex).line().limits.is_flat()) << trial;
  }
  std::ranges::fill(complex, C{1, 0x1p-30});
  EXPECT_FALSE(scaling_of(complex).line().limits.is_flat());
}

TEST(Modular, TheGuardRefusesASumOfThreeTerms) {
  for (const double other : {0.0, 1.0}) {
    std::vector<double> few(min_k);
    std::vector<double> partner(min_k, other);
    for (std::size_t l = 0; l < 3; ++l) few[l] = partner[l] = 1;
    const std::array scalings{scaling_of(few), scaling_of(partner)};
    const std::uint32_t magnitudes = 3 * scalings[0].magnitude(1.0) * scalings[1].magnitude(1.0);
    EXPECT_FALSE(accepts<f64>(magnitudes, scalings[0].line().limits, scalings[1].line().limits));
  }
}

TEST(Modular, TheGuardTakesZerosAndRefusesWhatItCannotScale) {
  const auto limits = [](double first, double rest) {
    std::vector<double> line(min_k, rest);
    line[0] = first;
    return scaling_of(line).line().limits;
  };
  EXPECT_TRUE(accepts<f64>(0, limits(0, 0), limits(1, 2)));
  for (const double bad : {1e200, 1e-200, HUGE_VAL}) EXPECT_FALSE(accepts<f64>(~0U, limits(bad, 0), limits(0, 0)));

  std::vector<double> with_nan(min_k, 1);
  with_nan[9] = std::nan("");
  const Line line = scaling_of(with_nan).line();
  EXPECT_TRUE(std::isnan(line.unscale) && accepts<f64>(0, line.limits, limits(1, 2)));
}

}  // namespace
}  // namespace heddle::detail::modular
