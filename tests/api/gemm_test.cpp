#include <cmath>

#include "support/on_device.hpp"
#include "support/product.hpp"

namespace heddle::test {
namespace {

HEDDLE_SUITE(Gemm);
HEDDLE_LARGE_SUITE(LargeGemm);

constexpr double sample_budget = 1e6;

TEST_P(Gemm, EveryTypeAndTranspose) {
  for (const Type type : all_types) {
    for (const char a : {'N', 'T', 'C', 'R'}) {
      for (const char b : {'N', 'T', 'C', 'R'}) {
        for (const char c : {'N', 'T'}) {
          EXPECT_TRUE(Product(handle(), {type, {67, 35, 41}, {a}, {b}, {c}, {2, -1}, {-3, 2}}).runs_right());
        }
      }
    }
  }
}

TEST_P(LargeGemm, FastKernelsTakeEveryTranspose) {
  for (const Type type : all_types) {
    for (const char a : {'N', 'T'}) {
      for (const char b : {'N', 'T'}) {
        Product product(handle(), {type, {520, 392, 336}, {a, 8}, {b}, {}, 3, a == b ? 0 : -2});
        EXPECT_TRUE(product.runs_right());
        expect_fast_kernel(type);
      }
    }
  }
}

TEST_P(LargeGemm, FastKernelsTakeRaggedAndMisalignedOperands) {
  for (const Type type : all_types) {
    // The CPU has no kernels that alignment decides between.
    if (!on_gpu() && is_complex(type)) continue;
    for (const Passing passing : {Passing::host_pointer, Passing::device_pointer}) {
      EXPECT_TRUE(
          Product(handle(), {type, fast_shape, {'N', 0, 1}, {'T', 2, 3}, {'N', 0, 1}, -1, 2, passing}).runs_right());
      EXPECT_TRUE(Product(handle(), {type, fast_shape, {'T', 3}, {'N', 0, 1}, {'T', 3}, 2, 0, passing}).runs_right());
      expect_fast_kernel(type);
    }
  }
}

TEST_P(LargeGemm, FastKernelsTakeStridedBatches) {
  // The items share A, and are three blocks of the columns of one product.
  constexpr Shape item{701, 603, 650};
  for (const Type type : {Type::f16, Type::f32, Type::f64, Type::c32}) {
    Product whole(handle(), {.type = type, .shape = {item.m, 3 * item.n, item.k}, .beta = 2});
    const auto thirds = [&](Matrix x) {
      x.cols = item.n;
      return batched(x, 3, x.ld * item.n);
    };
    gemm(handle(), 1, whole.a().on_device(), thirds(whole.b().on_device()), 2, thirds(whole.c().on_device()));
    expect_fast_kernel(type);
    EXPECT_TRUE(whole.is_right(4e6));
  }
}

TEST_P(Gemm, SmallMisalignedShapes) {
  for (const Type type : all_types) {
    for (const Shape shape : {Shape{2, 4, 3}, {1, 1, 1}, {1, 9, 5}, {9, 1, 5}, {7, 5, 1}}) {
      for (const char trans : {'N', 'T'}) {
        EXPECT_TRUE(Product(handle(), {type, shape, {trans, 0, 1}, {trans, 0, 1}, {trans, 0, 1}, 1, 1}).runs_right());
      }
    }
  }
}

TEST_P(Gemm, RandomSmallCases) {
  for (std::uint64_t seed = 0; seed < 400; ++seed)
    EXPECT_TRUE(Product(handle(), random_product(seed, 100)).runs_right());
}

TEST_P(LargeGemm, RandomCases) {
  for (std::uint64_t seed = 1000; seed < (on_gpu() ? 1300 : 1040); ++seed) {
    Product product(handle(), random_product(seed, on_gpu() ? 1100 : 700));
    product.run();
    EXPECT_TRUE(product.is_right(4e7));
  }
}

TEST_P(Gemm, BetaZeroIgnoresNanInC) {
  for (const Type type : all_types) {
    for (const Passing passing : all_passings) {
      for (const Shape shape : {Shape{3, 2, 2}, fast_shape}) {
        Product product(handle(), {.type = type, .shape = shape, .passing = passing});
        product.run();
        EXPECT_TRUE(product.is_right(sample_budget));
      }
    }
  }
}

TEST_P(Gemm, AlphaZeroIgnoresNanInAAndB) {
  for (const Type type : all_types) {
    for (const Passing passing : all_passings) {
      Product small(handle(), {.type = type, .shape = {2, 2, 2}, .alpha = 0, .beta = 2, .passing = passing});
      small.c().fill([](Index i, Index j) { return 1 + i + 2 * j; });
      small.run();
      EXPECT_EQ(small.c().values(), (std::vector<Number>{2, 4, 6, 8}));
      for (const double beta : {0, 1, 2}) {
        EXPECT_TRUE(Product(handle(), {type, fast_shape, {}, {}, {}, 0, beta, passing}).runs_right());
      }
    }
  }
}

TEST_P(Gemm, EmptySumScalesC) {
  for (const Type type : all_types) {
    for (const Passing passing : all_passings) {
      const double alpha = is_integer(type) ? 7 : INFINITY;
      Product product(handle(), {.type = type, .shape = {2, 1, 0}, .alpha = alpha, .beta = 2, .passing = passing});
      product.c().fill([](Index i, Index /*j*/) { return 3 + i; });
      product.run();
      EXPECT_EQ(product.c().values(), (std::vector<Number>{6, 8}));
    }
  }
}

TEST_P(Gemm, UnnecessaryOperandsMayBeNull) {
  float* const null = nullptr;
  gemm(handle(), null, matrix(null, 0, 3), matrix(null, 3, 2), null, matrix(null, 0, 2));
  EXPECT_EQ(last_kernel(), "none");
  gemm(handle(), 0, matrix(null, 2, 3), matrix(null, 3, 2), 1, matrix(null, 2, 2));
  EXPECT_EQ(last_kernel(), "none");

  GuardedMatrix c(stream(), Type::f32, 1, 2);
  gemm(handle(), 0, matrix(null, 1, 3), matrix(null, 3, 2), 0, c.on_device());
  EXPECT_EQ(c.values(), (std::vector<Number>{0, 0}));
}

TEST_P(Gemm, IntegersWrap) {
  Product product(handle(), {.type = Type::i32, .shape = {1, 1, 2}});
  product.a().fill([](Index /*i*/, Index l) { return l == 0 ? 65536 : 2147483647; });
  product.b().fill([](Index l, Index /*j*/) { return l == 0 ? 65536 : 2; });
  product.run();
  EXPECT_EQ(product.c().values(), std::vector<Number>{-2});
}

}  // namespace
}  // namespace heddle::test
