#include <limits>

#include "support/on_device.hpp"
#include "support/product.hpp"

namespace heddle::test {
namespace {

HEDDLE_SUITE(Errors);

template <class View, class Change>
View with(View view, Change change) {
  change(view);
  return view;
}

TEST_P(Errors, GemmNamesTheBadArgumentAndWritesNothing) {
  Product product(handle(), {.type = Type::f64, .shape = {64, 5, 7}, .beta = 1});
  const Matrix a = product.a().on_device();
  const Matrix b = product.b().on_device();
  const Matrix c = product.c().on_device();
  const auto before = product.c().bytes();
  const auto bad = [&](Scalar alpha, Matrix x, Matrix y, Matrix z) {
    return [=, this] { gemm(handle(), alpha, x, y, 0, z); };
  };
  const auto null = [](Matrix& x) { x.data = nullptr; };

  EXPECT_TRUE(refuses(bad(1, with(a, [](Matrix& x) { x.ld = 3; }), b, c), Status::invalid_size,
                      "gemm: lda is 3, but A has 64 rows; lda must be at least 64"));
  EXPECT_TRUE(refuses(bad(1, a, Matrix{b.data, b.type, 7, 5, 4, true}, c), Status::invalid_size,
                      "ldb is 4, but B has 5 rows before it is transposed"));
  EXPECT_TRUE(refuses(bad(1, a, b, with(c, [](Matrix& x) { x.ld = -1; })), Status::invalid_size, "ldc is -1"));
  EXPECT_TRUE(refuses(bad(1, with(a, [](Matrix& x) { x.rows = -2; }), b, c), Status::invalid_size, "A is -2 by 7"));
  EXPECT_TRUE(refuses(bad(1, a, with(b, [](Matrix& x) { x.rows = 6; }), c), Status::invalid_size, "B has 6 rows"));
  EXPECT_TRUE(refuses(bad(1, a, b, with(c, [](Matrix& x) { x.cols = 4; })), Status::invalid_size, "C is 64 by 4"));
  EXPECT_TRUE(refuses(bad(1, with(a, [](Matrix& x) { x.ld = std::numeric_limits<Index>::max(); }), b, c),
                      Status::invalid_size, "A would span more than 2^60 bytes"));
  EXPECT_TRUE(refuses(bad(1, a, b, with(c, [](Matrix& x) { x.ld = 1000; })), Status::invalid_size,
                      "the end of its allocation"));

  EXPECT_TRUE(refuses(bad(1, with(a, null), b, c), Status::invalid_pointer, "A is a null pointer"));
  EXPECT_TRUE(refuses(bad(1, a, with(b, null), c), Status::invalid_pointer, "B is a null pointer"));
  EXPECT_TRUE(refuses(bad(1, a, b, with(c, null)), Status::invalid_pointer, "C is a null pointer"));
  EXPECT_TRUE(refuses(bad(static_cast<double*>(nullptr), a, b, c), Status::invalid_pointer, "alpha is a null pointer"));
  EXPECT_TRUE(refuses(bad(1, with(a, [](Matrix& x) { x.data = static_cast<char*>(x.data) + 4; }), b, c),
                      Status::invalid_pointer, "not aligned to the 8 bytes"));
  EXPECT_TRUE(refuses(bad(1, with(a, [&](Matrix& x) { x.data = c.data; }), b, c), Status::invalid_pointer,
                      "C is the same memory as A"));

  EXPECT_TRUE(refuses(bad(1, a, with(b, [](Matrix& x) { x.type = Type::f32; }), c), Status::invalid_value,
                      "B is f32, but A is f64"));
  EXPECT_TRUE(refuses(bad(1, a, b, with(c, [](Matrix& x) { x.type = Type::i32; })), Status::invalid_value, "C is i32"));
  EXPECT_TRUE(refuses(bad(1, with(a, [](Matrix& x) { x.type = Type{99}; }), b, c), Status::invalid_value,
                      "A has the unknown type 99"));
  EXPECT_TRUE(refuses(bad(c64(1, 2), a, b, c), Status::invalid_value, "alpha is (1,2), but f64 has no imaginary part"));

  EXPECT_TRUE(product.c().bytes() == before);
  EXPECT_TRUE(product.runs_right());
}

TEST_P(Errors, IntegerProductsRefuseOtherScalars) {
  for (const double alpha : {0.5, 3e9, std::numeric_limits<double>::quiet_NaN()}) {
    Product product(handle(), {Type::i8, {2, 2, 2}});
    const auto call = [&] {
      gemm(handle(), alpha, product.a().on_device(), product.b().on_device(), 0, product.c().on_device());
    };
    EXPECT_TRUE(refuses(call, Status::invalid_value, "needs a whole number"));
  }
}

TEST_P(Errors, VectorRoutinesNameTheBadArgument) {
  GuardedVector x(stream(), Type::f32, {1, 2, 3});
  const Vector v = x.on_device();
  const auto sized = [&](Index size, Index inc = 1) { return Vector{v.data, v.type, size, inc}; };
  EXPECT_TRUE(refuses([&] { scal(handle(), 2, sized(-1)); }, Status::invalid_size, "scal: x has -1 elements"));
  EXPECT_TRUE(refuses([&] { scal(handle(), 2, sized(3, 0)); }, Status::invalid_size, "incx is 0"));
  EXPECT_TRUE(refuses([&] { scal(handle(), 2, sized(2, std::numeric_limits<Index>::min())); }, Status::invalid_size,
                      "x would span"));
  EXPECT_TRUE(
      refuses([&] { copy(handle(), sized(2), v); }, Status::invalid_size, "y has 3 elements, but x calls for 2"));
  EXPECT_TRUE(refuses([&] { axpy(handle(), 2, Vector{nullptr, v.type, 3, -1}, v); }, Status::invalid_pointer,
                      "axpy: x is a null pointer"));
  EXPECT_TRUE(refuses([&] { copy(handle(), Vector{v.data, Type::i32, 3}, v); }, Status::invalid_value, "x is i32"));

  TestScalar complex_alpha(handle(), Type::c32, 2, Passing::device_pointer);
  EXPECT_TRUE(refuses([&] { scal(handle(), complex_alpha.argument(), v); }, Status::invalid_value, "points to c32"));
  EXPECT_EQ(x.values(), (std::vector<Number>{1, 2, 3}));
}

TEST_P(Errors, AnImpossibleAllocationIsRefusedAndTheNextWorks) {
  constexpr std::size_t pebibyte = std::size_t{1} << 50U;
  EXPECT_TRUE(refuses([&] { const Buffer<char> huge(device(), pebibyte); }, Status::out_of_memory,
                      "cannot allocate 1.0 PiB of device memory on " + device().properties().name));
  EXPECT_TRUE(refuses([&] { const Buffer<double> wraps(device(), (std::size_t{1} << 61U) + 1); }, Status::out_of_memory,
                      "16.0 EiB"));
  EXPECT_TRUE(Product(handle(), {Type::f32, {8, 8, 8}}).runs_right());
}

TEST_P(Errors, ADoubleOrForeignFreeIsRefused) {
  void* data = allocate(device(), 16, 1, Memory::device);
  EXPECT_TRUE(refuses([&] { deallocate(static_cast<char*>(data) + 1); }, Status::invalid_pointer, "did not come from"));
  deallocate(data);
  EXPECT_TRUE(refuses([&] { deallocate(data); }, Status::invalid_pointer, "freed already"));
}

TEST_P(Errors, TransferNamesTheBadArgument) {
  Buffer<float> buffer(device(), 4);
  std::array<float, 8> host{};
  EXPECT_TRUE(refuses([&] { transfer(stream(), buffer.data(), host.data(), sizeof(host)); }, Status::invalid_size,
                      "the destination spans 32 bytes, but only 16"));
  EXPECT_TRUE(refuses([&] { transfer(stream(), buffer.data(), nullptr, 4); }, Status::invalid_pointer, "the source"));
  const Matrix square = matrix(buffer.data(), 2, 2);
  EXPECT_TRUE(refuses([&] { transfer(stream(), square, matrix(host.data(), 2, 3)); }, Status::invalid_size, "2 by 3"));
  EXPECT_TRUE(refuses([&] { transfer(stream(), square, transposed(matrix(host.data(), 2, 2))); }, Status::invalid_value,
                      "transposed"));
}

TEST(Names, UnknownOnesAreRefusedWithTheKnownOnes) {
  EXPECT_TRUE(refuses([] { type_named("f128"); }, Status::invalid_value, "'f128'; use one of f16, bf16, f32"));
  EXPECT_TRUE(refuses([] { math_named("fast"); }, Status::invalid_value, "auto, ieee, tf32"));
  for (const char* name : {"gpu", "", "cuda:", "cuda:1x", "cuda:99999999999"}) {
    EXPECT_TRUE(refuses([&] { Device::named(name); }, Status::invalid_value,
                        "use auto, cpu, cuda, cuda:N, hip, hip:N, check or check:N"))
        << name;
  }
  EXPECT_TRUE(refuses([] { Device::named("cuda:999"); }, Status::no_device, "there is no cuda"));
  for (const Type type : all_types) EXPECT_EQ(type_named(name_of(type)), type);
}

}  // namespace
}  // namespace heddle::test
