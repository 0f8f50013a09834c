// The oracle must reject what is wrong, or no other test means anything.

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <vector>

#include "oracle/routines.hpp"
#include "oracle/rows.hpp"

namespace heddle::oracle {
namespace {

// Judges a claimed value of a sum.
template <class T>
bool accepts(const std::vector<T>& terms, T claimed) {
  const std::vector<T> ones(terms.size(), T(1));
  const Index k = std::ssize(terms);
  return check_gemm(1, matrix(terms.data(), 1, k), matrix(ones.data(), k, 1), 0, {}, matrix(&claimed, 1, 1)).passed();
}

template <class T>
bool accepts(T x1, T x2, T claimed) {
  return accepts(std::vector{x1, x2}, claimed);
}

TEST(Oracle, DrawsTheLineAtThePromisedBound) {
  // With k = 4 and |A||B| = 1, the bound is 12 u.
  EXPECT_TRUE(accepts<float>({0.25F, 0.25F, 0.25F, 0.25F}, 1 + 12 * 0x1p-24F));
  EXPECT_FALSE(accepts<float>({0.25F, 0.25F, 0.25F, 0.25F}, 1 + 14 * 0x1p-24F));
  EXPECT_TRUE(accepts<double>({0.25, 0.25, 0.25, 0.25}, 1 + 12 * 0x1p-53));
  EXPECT_FALSE(accepts<double>({0.25, 0.25, 0.25, 0.25}, 1 + 14 * 0x1p-53));
  EXPECT_FALSE(accepts(f16(0.5F), f16(0.5F), f16(1 + 0x1p-10F)));
  EXPECT_FALSE(accepts<i32>(2, 2, 5));
  EXPECT_FALSE(accepts<c32>(1, 1, {2, 1e-5F}));
}

TEST(Oracle, DemandsTheBitsThatEveryOrderGives) {
  EXPECT_TRUE(accepts<float>({0, 0.3F, 0, 0}, 0.3F));
  EXPECT_FALSE(accepts<float>({0, 0.3F, 0, 0}, std::nextafter(0.3F, 1.0F)));
  EXPECT_TRUE(accepts<double>({0.1, 0, 0.2, 0}, 0.1 + 0.2));
  EXPECT_FALSE(accepts<double>({0.1, 0, 0.2, 0}, 0.3));
  EXPECT_FALSE(accepts<float>({8492218, 1, 1, 1}, 8492220));
  EXPECT_TRUE(accepts<float>({0x1p24F, 1, 1, 2}, 0x1p24F + 2));
}

// The elements are integers of 53 bits times 2^exponent, so that 128 bits hold their dot product exactly.
void expect_accurate_dot(Index k, int exponent, std::uint64_t seed) {
  std::vector<double> x(k);
  std::vector<double> y(k);
  __int128 exact = 0;
  Real size = 0;
  for (Index l = 0; l < k; ++l) {
    const Index a = static_cast<Index>(mix(seed + 2 * l)) >> 11;
    const Index b = static_cast<Index>(mix(seed + 2 * l + 1)) >> 11;
    x[l] = std::ldexp(a, exponent);
    y[l] = std::ldexp(b, exponent);
    exact += static_cast<__int128>(a) * b;
    size += std::fabs(static_cast<Real>(a) * b);
  }
  const Sum sum = dot(Type::f64, Rows(matrix(x.data(), 1, k), {0}, k)[0], Rows(matrix(y.data(), 1, k), {0}, k)[0]);
  const Real error = std::ldexp(sum.value.real(), -2 * exponent) - static_cast<Real>(exact);
  // Long double rounds k terms and the exact value. Compensation leaves only two roundings of the result.
  const bool is_compensated = k >= 8 && std::abs(exponent) < 390;
  EXPECT_LE(std::fabs(error), is_compensated ? 0x1p-63L * std::fabs(static_cast<Real>(exact)) + k * k * 0x1p-106L * size
                                             : (k + 1) * 0x1p-64L * size);
  EXPECT_LE(std::fabs(std::ldexp(sum.sizes.real(), -2 * exponent) - size), (k + 1) * 0x1p-53L * size);
}

TEST(Oracle, SumsMoreFinelyThanDoubleOverItsWholeRange) {
  for (const int exponent : {-1074, -600, -540, -380, -53, 0, 380, 460, 970}) {
    for (const Index k : {1, 7, 8, 9, 63, 64, 65, 333, 5000}) {
      SCOPED_TRACE(testing::Message() << "exponent " << exponent << ", k " << k);
      expect_accurate_dot(k, exponent, mix(k + exponent));
    }
  }
}

TEST(Oracle, DemandsThoseBitsOfLongRowsToo) {
  std::vector<double> sparse(200);
  sparse[63] = 0.1;
  sparse[192] = 0.2;
  EXPECT_TRUE(accepts(sparse, 0.1 + 0.2));
  EXPECT_FALSE(accepts(sparse, 0.3));
  sparse[64] = 0x1p-70;
  EXPECT_TRUE(accepts(sparse, 0.3));

  std::vector<float> counts(200, 3);
  counts[150] = 8492218;
  EXPECT_TRUE(accepts(counts, 8492815.0F));
  EXPECT_FALSE(accepts(counts, 8492816.0F));
  counts[199] = 3.5;
  EXPECT_TRUE(accepts(counts, 8492817.0F));
}

TEST(Oracle, DemandsExactIntegersUpToTheSignificandAndNoFurther) {
  std::vector<double> counts(9, 1);
  counts[0] = 0x1p53 - 8;
  EXPECT_TRUE(accepts(counts, 0x1p53));
  EXPECT_FALSE(accepts(counts, 0x1p53 - 1));
  counts[8] = 2;
  EXPECT_TRUE(accepts(counts, 0x1p53));
  EXPECT_TRUE(accepts(counts, 0x1p53 + 2));
}

TEST(Oracle, JudgesThePartsOfAComplexNumberApart) {
  const std::vector<c32> terms(4, {0.3F, 1e-20F});
  EXPECT_TRUE(accepts<c32>(terms, {1.2F, 4e-20F}));
  EXPECT_FALSE(accepts<c32>(terms, {1.2F, 0}));
}

TEST(Oracle, TellsInfFromNanFromNumbers) {
  EXPECT_FALSE(accepts(1.0F, 1.0F, NAN));
  EXPECT_FALSE(accepts(1.0F, 1.0F, INFINITY));
  EXPECT_TRUE(accepts(INFINITY, 1.0F, INFINITY));
  EXPECT_FALSE(accepts(INFINITY, 1.0F, -INFINITY));
  EXPECT_FALSE(accepts(INFINITY, 1.0F, NAN));
  EXPECT_TRUE(accepts(INFINITY, -INFINITY, NAN));
  EXPECT_FALSE(accepts(INFINITY, -INFINITY, 0.0F));
}

template <class Half>
void expect_exact_conversions(unsigned infinity_bits) {
  const auto value_of = [](unsigned bits) {
    const auto stored = static_cast<std::uint16_t>(bits);
    return static_cast<float>(read(&stored, type_of<Half>, 0).real());
  };
  for (unsigned bits = 0; bits <= infinity_bits; ++bits) {
    const float value = value_of(bits);
    ASSERT_EQ(Half(value).bits, bits);
    ASSERT_EQ(Half(-value).bits, bits | 0x8000U);
    ASSERT_EQ(static_cast<float>(Half(-value)), -value);
    if (bits == infinity_bits) break;
    const float gap = bits + 1 == infinity_bits ? value - value_of(bits - 1) : value_of(bits + 1) - value;
    const float tie = value + gap / 2;
    ASSERT_EQ(Half(std::nextafter(tie, 0.0F)).bits, bits);
    ASSERT_EQ(Half(tie).bits, bits + bits % 2);
    ASSERT_EQ(Half(std::nextafter(tie, INFINITY)).bits, bits + 1);
  }
  EXPECT_TRUE(std::isnan(static_cast<float>(Half(std::bit_cast<float>(0x7f800001U)))));
}

TEST(Float16, ConvertsEveryValueAndRoundsTiesToEven) {
  expect_exact_conversions<f16>(0x7c00);
  expect_exact_conversions<bf16>(0x7f80);
}

}  // namespace
}  // namespace heddle::oracle
