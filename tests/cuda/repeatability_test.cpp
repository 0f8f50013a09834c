#include <cmath>
#include <thread>

#include "support/on_device.hpp"
#include "support/product.hpp"

namespace heddle::test {
namespace {

HEDDLE_SUITE_ON(Repeatability, "cuda");

// Keeps another stream busy for as long as it lives.
class Noise {
 public:
  explicit Noise(Device device)
      : thread_([device](const std::stop_token& stop) {
          const Stream stream(device);
          Product product(Handle(stream), {Type::f32, fast_shape});
          while (!stop.stop_requested()) {
            product.run();
            stream.wait();
          }
        }) {}

 private:
  std::jthread thread_;
};

void expect_same_bits(Product& product, int runs) {
  product.run();
  EXPECT_TRUE(product.is_right(3e8));
  const auto first = product.c().bytes();
  for (int run = 1; run < runs; ++run) {
    product.c().upload();
    product.run();
    ASSERT_TRUE(product.c().bytes() == first) << "run " << run << " of " << last_kernel();
  }
}

TEST_P(Repeatability, ALongSumBesideOtherStreams) {
  const Noise noise(device());
  Product product(handle(), {Type::f32, {32, 32, 1'000'000}});
  expect_same_bits(product, 100);
}

TEST_P(Repeatability, ALongMatrixVectorProductBesideOtherStreams) {
  const Noise noise(device());
  // A^T x, with its reference as a product.
  Product product(handle(), {Type::f32, {8, 1, 1'000'000}, {'T'}});
  std::vector<std::byte> first;
  for (int run = 0; run < 100; ++run) {
    product.c().upload();
    gemv(handle(), 1, product.a().on_device(), {product.b().on_device().data, Type::f32, 1'000'000}, 0,
         {product.c().on_device().data, Type::f32, 8});
    if (run == 0) first = product.c().bytes();
    ASSERT_TRUE(product.c().bytes() == first) << "run " << run;
  }
  EXPECT_TRUE(product.is_right());
}

// A race in the pipeline spoils a few elements of a large product now and then, which a sample can miss.
TEST_P(Repeatability, ManyTilesForEachBlock) {
  const Noise noise(device());
  for (const Type type : {Type::f16, Type::bf16, Type::f32, Type::f64, Type::i8, Type::i32}) {
    for (const char a : {'N', 'T'}) {
      for (const char b : {'N', 'T'}) {
        Product product(handle(), {type, {3336, 2696, 1096}, {a}, {b}});
        expect_same_bits(product, 5);
      }
    }
  }
}

// Takes all of the GPU's memory but for about `spare` bytes.
std::vector<Buffer<char>> fill_gpu(Device device, std::size_t spare) {
  const Buffer<char> kept_free(device, spare);
  std::vector<Buffer<char>> hoard;
  for (std::size_t bytes = std::size_t{1} << 36U; bytes >= 1U << 20U;) {
    try {
      hoard.emplace_back(device, bytes);
    } catch (const Error&) {
      bytes /= 2;
    }
  }
  return hoard;
}

TEST_P(Repeatability, AShortWorkspaceGivesTheSameBits) {
  // Each kernel that packs needs over 100 MiB at once. The misalignment makes f16 need a workspace too.
  for (const auto& [type, k] :
       {std::pair{Type::f32, 6001}, {Type::f16, 12001}, {Type::f64, 3001}, {Type::c32, 2001}, {Type::c64, 1001}}) {
    Product product(handle(), {type, {2501, 2301, k}, {'N', 0, 1}, {'N', 0, 1}, {}, 1, 2});
    // A few rows for the guards to refuse.
    product.a().fill([](Index i, Index l) { return i % 700 == 5 && l == 0 ? INFINITY : unit(i, l, 1); });
    product.run();
    EXPECT_TRUE(product.is_right(1e8));
    const auto roomy = product.c().bytes();
    product.c().upload();
    const auto hoard = fill_gpu(device(), 72U << 20U);
    product.run();
    expect_fast_kernel(type);
    EXPECT_TRUE(product.c().bytes() == roomy) << name_of(type);
  }
}

TEST_P(Repeatability, TrsmOnAFullGpuKeepsBAndThenRecovers) {
  constexpr Index n = 1000;
  GuardedMatrix a(stream(), Type::f32, n, n);
  GuardedMatrix b(stream(), Type::f32, n, n);
  a.fill([](Index i, Index j) { return i == j ? 2 : 0; });
  b.fill([](Index, Index) { return 3; });
  const auto solve = [&] { trsm(handle(), Side::left, 4, triangular(Triangle::upper, a.on_device()), b.on_device()); };
  {
    const auto hoard = fill_gpu(device(), 0);
    EXPECT_TRUE(refuses(solve, Status::out_of_memory, "trsm: the GPU is too full"));
  }
  solve();
  EXPECT_TRUE(b.values() == std::vector<Number>(n * n, 6));
}

TEST_P(Repeatability, AFullGpuGivesAStatusAndThenRecovers) {
  Product product(handle(), {.shape = {512, 512, 40'000}, .beta = 1});
  const auto before = product.c().bytes();
  {
    const auto hoard = fill_gpu(device(), 0);
    EXPECT_TRUE(refuses([&] { product.run(); }, Status::out_of_memory, "gemm: the GPU is too full"));
    EXPECT_TRUE(product.c().bytes() == before);
  }
  product.run();
  EXPECT_TRUE(product.is_right(1e8));
}

}  // namespace
}  // namespace heddle::test
