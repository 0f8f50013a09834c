#include <thread>

#include "support/on_device.hpp"
#include "support/product.hpp"

namespace heddle::test {
namespace {

HEDDLE_SUITE(Threads);

const Filler ones = [](Index /*i*/, Index /*j*/) { return 1; };
const Filler zeros = [](Index /*i*/, Index /*j*/) { return 0; };

TEST_P(Threads, SixteenEachWithAHandleAndStream) {
  on_threads(16, [&](int thread) {
    const Handle own{Stream(device())};
    for (int round = 0; round < 12; ++round)
      EXPECT_TRUE(Product(own, random_product(100 * thread + round, 90)).runs_right());
    Product large(own, {.type = all_types[thread % all_types.size()],
                        .shape = fast_shape,
                        .beta = 1,
                        .passing = all_passings[thread % all_passings.size()]});
    large.run();
    EXPECT_TRUE(large.is_right(4e6));
  });
}

TEST_P(Threads, TasksAllocateMultiplyAndFree) {
#pragma omp parallel num_threads(16)
#pragma omp single
  for (int task = 0; task < 64; ++task) {
#pragma omp task
    EXPECT_TRUE(Product(Handle(Stream(device())), random_product(task, 60)).runs_right());
  }
}

TEST_P(Threads, CallsOnOneStreamRunOneAfterAnother) {
  Product product(handle(), {.type = Type::f64, .shape = {64, 64, 64}, .beta = 1});
  product.a().fill(ones);
  product.b().fill(ones);
  product.c().fill(zeros);
  on_threads(10, [&](int /*thread*/) {
    for (int call = 0; call < 10; ++call) product.run();
  });
  EXPECT_EQ(product.c().values(), std::vector<Number>(64UL * 64, 6400));
}

TEST_P(Threads, ACallOfSeveralKernelsIsNotInterleaved) {
  Product product(handle(), {.type = Type::f32, .shape = fast_shape, .beta = 1});
  product.a().fill(ones);
  product.b().fill(ones);
  product.c().fill(zeros);
  on_threads(8, [&](int /*thread*/) {
    for (int call = 0; call < 5; ++call) product.run();
  });
  EXPECT_TRUE(product.c().values() == std::vector<Number>(fast_shape.m * fast_shape.n, 40 * fast_shape.k));
}

TEST_P(Threads, OneHandleMovesAcrossStreamsWithNoWait) {
  std::vector<Product> products;
  products.reserve(4);
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    products.emplace_back(Handle(Stream(device())), ProductCase{.shape = fast_shape, .seed = seed});
  }
  for (Product& product : products) {
    handle().set_stream(Stream(device()));
    gemm(handle(), 1, product.a().on_device(), product.b().on_device(), 0, product.c().on_device());
  }
  device().wait();
  for (Product& product : products) EXPECT_TRUE(product.is_right(4e6));
}

TEST_P(Threads, OneHandleLeavesADotProductOnEachOfFourStreams) {
  // On a GPU, the four must last long enough to overlap.
  const Index n = Index{1} << (on_gpu() ? 24 : 21);
  Buffer<double> vectors(device(), 5 * n);
  Buffer<double> results(device(), 4, Memory::shared);
  for (int s = 0; s <= 4; ++s) {
    const std::vector<double> values(n, std::max(s, 1));
    transfer(stream(), vectors.data() + s * n, values.data(), n * sizeof(double));
  }
  handle().set_pointer_mode(PointerMode::device);
  for (int s = 1; s <= 4; ++s) {
    handle().set_stream(Stream(device()));
    dot(handle(), vector(vectors.data(), n), vector(vectors.data() + s * n, n), results.data() + s - 1);
  }
  device().wait();
  for (int s = 1; s <= 4; ++s) EXPECT_EQ(results.data()[s - 1], s * n);
}

TEST_P(Threads, AHandleMayBeChangedWhileOthersUseIt) {
  on_threads(8, [&](int thread) {
    GuardedVector x(Stream(device()), Type::i32, std::vector<Number>{1});
    for (int round = 0; round < 20; ++round) {
      if (thread % 2 == 0) handle().set_stream(Stream(device()));
      scal(handle(), 2, x.on_device());
      device().wait();
    }
    EXPECT_EQ(x.values(), std::vector<Number>{1 << 20});
  });
}

TEST_P(Threads, ThereIsNoLimitOnCallers) {
  const int calls = on_check() || on_fibers() || HEDDLE_SANITIZED ? 500 : 100'000;
  on_threads(96, [&](int /*thread*/) {
    Product product(Handle(Stream(device())), {.type = Type::f64, .shape = {10, 10, 10}, .beta = 1});
    product.a().fill(ones);
    product.b().fill(ones);
    product.c().fill(zeros);
    for (int call = 0; call < calls; ++call) product.run();
    EXPECT_EQ(product.c().values(), std::vector<Number>(100, 10.0 * calls));
  });
}

TEST_P(Threads, AFreeFromAnotherThreadWaitsForPendingWork) {
  Product product(handle(), {Type::f64, fast_shape});
  const Matrix a = product.a().on_device();
  const Matrix doomed{allocate(device(), a.rows * a.cols, sizeof(double), Memory::pinned), a.type, a.rows, a.cols,
                      a.rows};
  transfer(stream(), doomed, a);
  for (int call = 0; call < 10; ++call) gemm(handle(), 1, doomed, product.b().on_device(), 0, product.c().on_device());
  std::thread([&] { deallocate(doomed.data); }).join();
  EXPECT_TRUE(stream().done());
  EXPECT_TRUE(product.is_right(4e6));
}

}  // namespace
}  // namespace heddle::test
