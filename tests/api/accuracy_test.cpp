// The accuracy promise on hostile input, at a size where every emulation can run. HEDDLE_KERNEL says which does.

#include <cmath>
#include <limits>

#include "support/on_device.hpp"
#include "support/product.hpp"

namespace heddle::test {
namespace {

constexpr Index depth = fast_shape.k;

double signed_unit(Index i, Index j, std::uint64_t seed) { return 2 * unit(i, j, seed) - 1; }
Number random_a(Index i, Index l) { return {signed_unit(i, l, 1), signed_unit(i, l, 2)}; }
Number random_b(Index l, Index j) { return {signed_unit(l, j, 3), signed_unit(l, j, 4)}; }
double power(double exponent) { return std::exp2(std::round(exponent)); }

class Accuracy : public OnDevice {
 protected:
  // The CPU emulates nothing, so one type will do there.
  [[nodiscard]] std::vector<Type> emulated_types() const {
    return on_gpu() ? std::vector{Type::f32, Type::c32, Type::f64, Type::c64} : std::vector{Type::f32};
  }

  void expect_bounds(const Filler& a, const Filler& b, Shape shape = fast_shape) {
    for (const Type type : emulated_types()) expect_bound(type, a, b, shape);
  }

  // Each form has a beta, which must be applied once whichever kernel writes the element.
  void expect_bound(Type type, const Filler& a, const Filler& b, Shape shape = fast_shape) {
    if (!is_for_preferred_kernel(type)) return;
    for (const char trans : {'N', 'T'}) {
      Product product(handle(), {type, shape, {trans}, {trans}, {}, 1, trans == 'N' ? 0 : 2});
      product.a().fill(a);
      product.b().fill(b);
      // C is as small as one term, so that it cannot loosen the bound.
      if (trans == 'T') product.c().fill([&](Index i, Index j) { return a(i, 7) * b(7, j); });
      product.run();
      expect_fast_kernel(type);
      // The host BLAS has no special cases to probe, so a sample will do there.
      EXPECT_TRUE(on_gpu() ? product.is_right() : product.is_right(3e6));
    }
  }
};
HEDDLE_RUN_ON(Accuracy, "cpu", "cuda", "hip");

TEST_P(Accuracy, ExponentsGradedOppositeWaysAlongK) {
  const auto graded = [&](Type type, double range) {
    const auto exponent = [=](Index l) { return range * (2.0 * static_cast<double>(l) / (depth - 1) - 1); };
    expect_bound(
        type, [&](Index i, Index l) { return random_a(i, l) * power(exponent(l)); },
        [&](Index l, Index j) { return random_b(l, j) * power(-exponent(l)); });
  };
  for (const double range : {4, 8, 10, 12, 14, 16, 18, 20, 24, 32, 64, 126}) graded(Type::f32, range);
  for (const double range : {4, 16, 1022}) graded(Type::f64, range);
  graded(Type::c32, 60);
  if (on_gpu()) {
    // The guards' verdicts turn somewhere in this range.
    for (const Type type : {Type::c32, Type::f64, Type::c64}) {
      for (const double range : {1, 2, 3, 5, 8, 12, 14}) graded(type, range);
    }
  }
  graded(Type::bf16, 126);
  graded(Type::f16, 14);
}

TEST_P(Accuracy, RowsAndColumnsOfVeryDifferentSizes) {
  expect_bounds([](Index i, Index l) { return random_a(i, l) * power(60 * signed_unit(i, 0, 5)); },
                [](Index l, Index j) { return random_b(l, j) * power(60 * signed_unit(0, j, 6)); });
}

TEST_P(Accuracy, EveryElementWithItsOwnExponent) {
  for (const double range : {3, 6, 10, 20, 40, 60}) {
    expect_bounds([&](Index i, Index l) { return random_a(i, l) * power(range * signed_unit(i, l, 5)); },
                  [&](Index l, Index j) { return random_b(l, j) * power(range * signed_unit(l, j, 6)); });
  }
}

// Each outlier sets its line's scale and meets a zero, so the result rests on what the scaling squeezed.
TEST_P(Accuracy, OutliersThatMeetZeros) {
  for (const double size : {0x1p10, 0x1p17, 0x1p20, 0x1p22, 0x1p26, 0x1p30, 0x1p45, 0x1p100}) {
    const auto with_outlier = [=](Index l, Index at, Number ordinary) {
      if (l > 1) return ordinary;
      return l == at ? Number(size) : Number(0);
    };
    expect_bounds([&](Index i, Index l) { return with_outlier(l, 0, 1 + unit(i, l, 1)); },
                  [&](Index l, Index j) { return with_outlier(l, 1, 1 + unit(l, j, 2)); });
  }
}

// A few tiny elements, each of which is a whole result. That leaves scattered refusals among accepted elements.
TEST_P(Accuracy, LoneTinyElementsTimesASelection) {
  for (const double share : {0.0003, 0.003, 0.05}) {
    const Filler speckled = [=](Index i, Index l) { return random_a(i, l) * (unit(i, l, 7) < share ? 0x1p-36 : 1); };
    const Filler selection = [](Index l, Index j) { return l == j * 7 % depth ? random_b(l, j) : 0; };
    expect_bounds(speckled, selection);
    expect_bounds([&](Index i, Index l) { return selection(l, i); }, [&](Index l, Index j) { return speckled(j, l); });
  }
}

TEST_P(Accuracy, TinyElementsThatCancelOnceRounded) {
  const Filler a = [](Index i, Index l) -> Number {
    if (l == 0) return 1;
    return l < 3 ? (l == 1 ? 1 + 0.1 * unit(i, 0, 1) : -1) * 0x1p-38 : 0;
  };
  expect_bounds(a, [](Index l, Index /*j*/) { return l == 0 ? 0 : 1; });
}

TEST_P(Accuracy, NearUnderflowAndSubnormal) {
  for (const double a_size : {0x1p-60, 0x1p-120, 0x1p-130, 0x1p-145}) {
    for (const double b_size : {0x1p-10, 0x1p120}) {
      expect_bounds([&](Index i, Index l) { return random_a(i, l) * a_size; },
                    [&](Index l, Index j) { return random_b(l, j) * b_size; });
    }
  }
  expect_bound(
      Type::f64, [](Index i, Index l) { return random_a(i, l) * 0x1p-1050; },
      [](Index l, Index j) { return random_b(l, j) * 0x1p1000; });
  expect_bound(
      Type::f16, [](Index i, Index l) { return random_a(i, l) * 0x1p-17; },
      [](Index l, Index j) { return random_b(l, j) * 0x1p12; });
}

// Every element rounds the same way, by nearly half a step of its line's scale, which a few large elements set.
TEST_P(Accuracy, RoundingErrorsThatAllAgree) {
  if (!on_gpu()) GTEST_SKIP() << "the CPU emulates nothing";
  for (const double outlier : {1.0, 0x1p3, 0x1p6, 0x1p8, 0x1p10, 0x1p14}) {
    const auto nearly_one = [=](Index line, Index l, Index at) {
      if (l < 2) return Number(l == at ? outlier : 0);
      return Number(1, 1) * (1 + 0.999 * std::exp2(static_cast<double>(-12 - line % 41)));
    };
    expect_bounds([&](Index i, Index l) { return nearly_one(i, l, 0); },
                  [&](Index l, Index j) { return nearly_one(j, l, 1); });
  }
}

TEST_P(Accuracy, SomeLinesAtTheEndsOfFp64sRange) {
  for (const double range : {390, 410, 520}) {
    const auto size = [=](Index line) { return line < 256 ? 1 : power(range * static_cast<double>(line % 3 - 1)); };
    for (const Type type : {Type::f64, Type::c64}) {
      expect_bound(
          type, [&](Index i, Index l) { return random_a(i, l) * (i == 7 ? 0 : size(i)); },
          [&](Index l, Index j) { return random_b(l, j) * std::min(size(j), 0x1p480); });
    }
  }
}

TEST_P(Accuracy, NearOverflow) {
  const auto near = [&](Type type, double largest, double b_size) {
    expect_bound(
        type, [&](Index i, Index l) { return i == l ? largest : random_a(i, l).real() * largest; },
        [&](Index l, Index j) { return random_b(l, j) * b_size; });
  };
  near(Type::f32, std::numeric_limits<float>::max(), 0x1p-7);
  near(Type::f32, 0x1p60, 0x1p60);
  near(Type::f64, std::numeric_limits<double>::max(), 0x1p-7);
}

TEST_P(Accuracy, OverflowGivesInfinity) {
  Product product(handle(), {Type::f32, fast_shape});
  product.a().fill([](Index i, Index /*l*/) { return i % 2 == 0 ? 0x1p100 : -0x1p100; });
  product.b().fill([](Index /*l*/, Index /*j*/) { return 0x1p100; });
  product.run();
  const std::vector<Number> c = product.c().values();
  for (Index e = 0; e < std::ssize(c); ++e) ASSERT_EQ(c[e].real(), e % fast_shape.m % 2 == 0 ? INFINITY : -INFINITY);
}

TEST_P(Accuracy, InfAndNanPropagateAsInPlainArithmetic) {
  const auto spoiled = [](Number ordinary, double draw) -> Number {
    if (draw < 0.0001) return NAN;
    if (draw < 0.0006) return draw < 0.0003 ? INFINITY : -INFINITY;
    return draw < 0.1 ? 0 : ordinary;  // Inf times 0 is NaN.
  };
  for (const Type type : {Type::f16, Type::bf16, Type::f32, Type::f64, Type::c32, Type::c64}) {
    expect_bound(
        type, [&](Index i, Index l) { return spoiled(random_a(i, l), unit(i, l, 5)); },
        [&](Index l, Index j) { return spoiled(random_b(l, j), unit(l, j, 6)); });
  }
}

TEST_P(Accuracy, TriangularAndSparseOperands) {
  for (const Type type : on_gpu() ? emulated_types() : std::vector{Type::f32, Type::f64}) {
    for (const double tiny_share : {0.0, 0.002}) {
      const Filler a = [&](Index i, Index l) { return random_a(i, l) * (unit(i, l, 9) < tiny_share ? 1e-12 : 1); };
      expect_bound(
          type, [&](Index i, Index l) { return i <= l ? a(i, l) : 0; },
          [](Index l, Index j) { return l <= j ? random_b(l, j) : 0; });
      expect_bound(
          type, [&](Index i, Index l) { return unit(i, l, 5) < 0.03 ? a(i, l) : 0; },
          [](Index l, Index j) { return unit(l, j, 6) < 0.03 ? random_b(l, j) : 0; });
    }
  }
}

// One large term, then many that truncation inside a tensor core would drop.
TEST_P(Accuracy, SmallTermsAfterALargeOne) {
  // The least k of each emulation, where the bound is tightest.
  for (const Index k : {64, 128}) {
    for (const double small : {0x1.ffcp-24, 0x1.ffcp-25, 0x1.ffcp-26}) {
      for (const Type type : {Type::f32, Type::c32}) {
        Product product(handle(), {type, {512, 512, is_complex(type) ? k / 2 : k}});
        product.a().fill([&](Index /*i*/, Index l) { return l == 0 ? 1 : small * 0x1p12; });
        product.b().fill([](Index l, Index /*j*/) { return l == 0 ? 1 : 0x1p-12; });
        product.run();
        EXPECT_TRUE(product.is_right(1e5));
      }
    }
  }
}

TEST_P(Accuracy, PositiveOperandsWithLongK) {
  for (const Type type : {Type::f32, Type::f64, Type::bf16, Type::i8, Type::i32}) {
    Product product(handle(), {type, {64, 64, 100'000}});
    product.a().randomise(1, oracle::Signs::positive);
    product.b().randomise(2, oracle::Signs::positive);
    product.run();
    expect_fast_kernel(type);
    const oracle::Verdict verdict = product.verdict(3e7);
    EXPECT_TRUE(verdict.passed()) << verdict.complaint();
    // Unbiased rounding errors grow as the root of k. Truncation would grow as k, and still be inside the bound.
    if (type == Type::f32) {
      EXPECT_LT(verdict.error(), std::sqrt(100'000.0) * 0x1p-24);
    }
  }
}

TEST_P(Accuracy, AMultipleOfTheIdentityIsExact) {
  constexpr Index n = 600;
  Product product(handle(), {Type::f32, {n, n, n}});
  product.a().fill([](Index /*i*/, Index /*l*/) { return 1024.5; });
  product.b().fill([](Index l, Index j) { return l == j ? 1 : 0; });
  product.run();
  expect_fast_kernel(Type::f32);
  EXPECT_EQ(product.c().values(), std::vector<Number>(n * n, 1024.5));
}

TEST_P(Accuracy, SmallIntegersAreExactInEveryMode) {
  // Three terms of up to 2^22, and the rest of up to 2^13, keep |A||B| under 2^24.
  const auto whole = [](Index line, Index l, std::uint64_t seed) {
    return std::round(signed_unit(line, l, seed) * (l % 150 == 0 ? 2048 : 90));
  };
  Product exact(Handle(Stream(Device::cpu())), {Type::i32, fast_shape});
  const auto run = [&](Product& product) {
    product.a().fill([&](Index i, Index l) { return whole(i, l, 1); });
    product.b().fill([&](Index l, Index j) { return whole(j, l, 2); });
    product.run();
    return product.c().values();
  };
  const std::vector<Number> expected = run(exact);
  ASSERT_TRUE(exact.is_right());
  for (const Math math : {Math::automatic, Math::ieee, Math::tf32}) {
    handle().set_math(math);
    for (const Type type : emulated_types()) {
      Product product(handle(), {type, fast_shape});
      EXPECT_TRUE(run(product) == expected) << name_of(type) << " in " << name_of(math);
    }
  }
}

TEST_P(Accuracy, ByteSumsWrapPastThirtyOneBits) {
  Product product(handle(), {Type::i8, {on_fibers() ? 3 : 130, on_fibers() ? 10 : 130, 140'000}});
  product.a().fill([](Index /*i*/, Index /*l*/) { return -128; });
  product.b().fill([](Index /*l*/, Index j) { return j % 2 == 0 ? -128 : 127; });
  product.run();
  EXPECT_TRUE(product.is_right(1e7));
}

// A short k leaves the bound no room for a second rounding.
TEST_P(Accuracy, ASixteenBitResultThatIsAddedToIsRoundedOnce) {
  const Shape shape = on_gpu() ? Shape{4800, 4000, 160} : Shape{48, 40, 160};
  for (const Type type : {Type::f16, Type::bf16}) {
    for (const Passing passing : all_passings) {
      Product product(handle(), {type, shape, {}, {}, {}, 1, 1, passing});
      product.run();
      EXPECT_TRUE(product.is_right(1e7));
    }
  }
}

TEST_P(Accuracy, Tf32ModeRoundsItsOperandsToNearest) {
  constexpr Index n = 2048;
  if (!on_cuda()) GTEST_SKIP() << "no kernel here uses TF32";
  handle().set_math(Math::tf32);
  Product product(handle(), {Type::f32, {n, n, n}});
  product.a().fill([](Index /*i*/, Index /*l*/) { return 1 + 0x1.cp-11; });
  product.b().fill([](Index l, Index j) { return l == j ? 1 : 0; });
  product.run();
  const double kept = last_kernel().ends_with(".tf32") || last_kernel() == "cublas" ? 1 + 0x1p-10 : 1 + 0x1.cp-11;
  EXPECT_TRUE(product.c().values() == std::vector<Number>(n * n, kept)) << last_kernel();
}

TEST_P(Accuracy, IeeeModeKeepsEveryBitThroughTheIdentity) {
  constexpr Index n = 512;
  handle().set_math(Math::ieee);
  Product product(handle(), {Type::f32, {n, n, n}});
  product.b().fill([](Index l, Index j) { return l == j ? 1 : 0; });
  product.run();
  EXPECT_TRUE(product.c().bytes() == product.a().bytes());
}

}  // namespace
}  // namespace heddle::test
