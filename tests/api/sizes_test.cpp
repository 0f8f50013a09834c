#include "support/on_device.hpp"
#include "support/product.hpp"

namespace heddle::test {
namespace {

HEDDLE_LARGE_SUITE(Sizes);

TEST_P(Sizes, GemmWithAnyOneDimensionInTheMillions) {
  const Index huge = on_fibers() ? 20'001 : 4'500'001;  // The larger is more than 65535 tiles.
  for (const Type type : {Type::f16, Type::f32, Type::f64, Type::i8}) {
    for (const Shape shape : {Shape{huge, 1, 2}, {1, huge, 2}, {2, 2, huge}}) {
      EXPECT_TRUE(Product(handle(), {type, shape}).runs_right());
    }
  }
}

TEST_P(Sizes, GemmOffsetsPastTwoToThe31Elements) {
  struct Sparse {
    Type type;
    Index edge;
    Index ld;
  };
  constexpr Index aligned = Index{5} << 20;
  for (const auto [type, edge, ld] : {Sparse{Type::f32, 3, (Index{1} << 30) + 1},
                                      {Type::f32, 2, (Index{1} << 31) + 3},
                                      {Type::f16, 416, aligned},
                                      {Type::bf16, 416, aligned + 1},
                                      {Type::f32, 416, aligned},
                                      {Type::f64, 416, aligned},
                                      {Type::i32, 416, aligned}}) {
    const Index size = size_of(type);
    const auto bytes = static_cast<std::size_t>(((edge - 1) * ld + 3 * edge) * size);
    if (on_gpu() && bytes > device().free_bytes()) GTEST_SKIP() << "the GPU is too small";
    const auto memory = sparse_memory(device(), bytes);
    Product product(handle(), {.type = type, .shape = {edge, edge, edge}, .b = {'T'}, .beta = 1});
    // The three share their columns' address ranges, as blocks of one matrix do.
    const Matrix a{memory.get(), type, edge, edge, ld};
    const Matrix b{memory.get() + edge * size, type, edge, edge, ld, true};
    const Matrix c{memory.get() + 2 * edge * size, type, edge, edge, ld};
    transfer(stream(), a, product.a().initial());
    transfer(stream(), b, product.b().initial());
    transfer(stream(), c, product.c().initial());
    gemm(handle(), 1, a, b, 1, c);
    if (edge > 3) expect_fast_kernel(type);
    transfer(stream(), product.c().on_device(), c);
    EXPECT_TRUE(product.is_right());
  }
}

TEST_P(Sizes, LevelOneOffsetsPastTwoToThe31Elements) {
  constexpr Index inc = (Index{1} << 30) + 1;
  const auto memory = sparse_memory(device(), (2 * inc + 1) * sizeof(float));
  const Vector wide{memory.get(), Type::f32, 3, -inc};
  GuardedVector x(stream(), Type::f32, {1, 2, 3});
  copy(handle(), x.on_device(), wide);
  scal(handle(), 10, wide);
  axpy(handle(), 1, wide, x.on_device());
  EXPECT_EQ(x.values(), (std::vector<Number>{11, 22, 33}));
}

}  // namespace
}  // namespace heddle::test
