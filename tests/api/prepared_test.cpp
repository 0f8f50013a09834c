#include <cmath>

#include "support/on_device.hpp"
#include "support/product.hpp"

namespace heddle::test {
namespace {

HEDDLE_SUITE(PreparedGemm);

// Runs the product with one operand prepared, after its first copy has been spoilt.
void expect_right_and_same_bits(const Handle& handle, const ProductCase& spec, Side side) {
  Product product(handle, spec);
  const GemmItem x = product.as_item();
  GuardedMatrix& given = side == Side::left ? product.a() : product.b();
  const Prepared prepared(handle, side, given.on_device());
  const Matrix original = given.on_device();
  fill_async(handle.stream(), original.data, std::byte{0x7f}, size_of(spec.type));
  side == Side::left ? gemm(handle, x.alpha, prepared, x.b, x.beta, x.c)
                     : gemm(handle, x.alpha, x.a, prepared, x.beta, x.c);
  given.upload();
  EXPECT_TRUE(product.is_right(1e6));
  const std::vector<std::byte> bits = product.c().bytes();
  product.c().upload();
  gemm(handle, x.alpha, side == Side::left ? prepared.matrix() : x.a, side == Side::left ? x.b : prepared.matrix(),
       x.beta, x.c);
  EXPECT_TRUE(product.c().bytes() == bits);
}

TEST_P(PreparedGemm, EveryTypeSideAndLayout) {
  const Shape shape = on_gpu() ? fast_shape : Shape{37, 21, 29};
  for (const Type type : all_types) {
    for (const Side side : {Side::left, Side::right}) {
      expect_right_and_same_bits(handle(), {type, shape, {'N', 3}, {'C', 0, 1}, {'N', 1}, 2, -1}, side);
      expect_right_and_same_bits(handle(), {type, shape, {'C', 0, 1}, {'N', 2}, {'T'}, -1, 0}, side);
    }
  }
}

TEST_P(PreparedGemm, AnAlphaOfZeroReadsNoOperand) {
  for (const Passing passing : all_passings) {
    handle().set_pointer_mode(passing == Passing::device_pointer ? PointerMode::device : PointerMode::host);
    const Shape shape = on_gpu() ? fast_shape : Shape{9, 8, 7};
    expect_right_and_same_bits(handle(), {Type::f32, shape, {}, {}, {}, 0, 2, passing}, Side::right);
  }
}

TEST_P(PreparedGemm, ComesFromHostMemoryAndServesOtherThreads) {
  constexpr Index n = 20;
  std::vector<double> twice(n * n);
  for (Index i = 0; i < n; ++i) twice[i + i * n] = 2;
  const Prepared prepared(handle(), Side::right, matrix(twice.data(), n, n));
  twice = {};
  EXPECT_GE(prepared.bytes(), sizeof(double) * n * n);
  on_threads(3, [&](int thread) {
    const Handle own{Stream(device())};
    const std::vector<double> a(4 * n, thread);
    std::vector<double> c(4 * n, NAN);
    gemm(own, 1, matrix(a.data(), 4, n), prepared, 0, matrix(c.data(), 4, n));
    own.stream().wait();
    EXPECT_EQ(c, std::vector<double>(4 * n, 2 * thread));
  });
}

TEST_P(PreparedGemm, MayHaveNoTerms) {
  GuardedMatrix c(stream(), Type::f32, 2, 1);
  c.fill([](Index i, Index /*j*/) { return Number(i == 0 ? 1 : 2); });
  const float* none = nullptr;
  gemm(handle(), 1, Prepared(handle(), Side::left, matrix(none, 2, 0)), matrix(none, 0, 1, 1), 3, c.on_device());
  EXPECT_EQ(c.values(), (std::vector<Number>{3, 6}));
}

TEST_P(PreparedGemm, RefusesBadArguments) {
  GuardedMatrix guarded(stream(), Type::f64, 4, 4);
  const Matrix x = guarded.on_device();
  const auto preparing = [&](ConstMatrix view) { return [=, this] { Prepared(handle(), Side::left, view); }; };
  EXPECT_TRUE(refuses(preparing(symmetric(Triangle::lower, x)), Status::invalid_value, "general"));
  EXPECT_TRUE(refuses(preparing(batched(x, 2, Index{0})), Status::invalid_value, "batched"));
  EXPECT_TRUE(refuses(preparing({nullptr, Type::f64, 4, 4, 4}), Status::invalid_pointer, "null"));
  const Prepared a(handle(), Side::left, x);
  EXPECT_TRUE(refuses([&] { gemm(handle(), 1, a.matrix(), a, 0, x); }, Status::invalid_value, "prepared for the left"));
}

}  // namespace
}  // namespace heddle::test
