#include <heddle/heddle.h>
#include <rocblas/rocblas.h>

#include <algorithm>
#include <fstream>
#include <thread>

#include "support/on_device.hpp"
#include "support/product.hpp"
#include "support/random_program.hpp"

namespace heddle::test {
namespace {

// This program could call CUDA or HIP itself, so there it has to ask.
class Merge : public OnDevice {
 protected:
  void SetUp() override {
    OnDevice::SetUp();
    if (has_device() && !on_check()) handle().set_merging(Merging::own_memory);
  }
};
HEDDLE_RUN_ON(Merge, "check", "cuda", "hip");
HEDDLE_SUITE(Grouped);

// Counts calls in memory that the host can read.
class Counter {
 public:
  explicit Counter(Device device) : memory_(device, 2, Memory::shared) {
    memory_.data()[0] = 0;
    memory_.data()[1] = 1;
  }

  // The first call after a wait goes at once, so it takes two for one to be deferred.
  void add_two(const Handle& handle) {
    for (int call = 0; call < 2; ++call) gemm(handle, 1, one(), one(), 1, matrix(data(), 1, 1));
    expected_ += 2;
  }

  [[nodiscard]] double* data() { return memory_.data(); }
  [[nodiscard]] Matrix one() { return matrix(data() + 1, 1, 1); }
  [[nodiscard]] double expected() const { return expected_; }

 private:
  Buffer<double> memory_;
  double expected_ = 0;
};

void expect_same(const Trace& merged, const Trace& plain, std::uint64_t seed) {
  EXPECT_TRUE(merged.bytes == plain.bytes) << "seed " << seed;
  EXPECT_GT(merged.merged_calls, 0);
  EXPECT_EQ(plain.merged_calls, 0);
}

TEST_P(Merge, RandomProgramsGiveTheSameBitsMergedOrNot) {
  const std::uint64_t programs = on_gpu() ? 1000 : 60 / (on_fibers() ? 4 : 1);
  double finite = 0;
  for (std::uint64_t seed = 0; seed < programs; ++seed) {
    Stage on(device(), Stage::merged);
    Stage off(device(), Stage::unmerged);
    const Trace plain = run_random_program(off, seed, 300);
    expect_same(run_random_program(on, seed, 300), plain, seed);
    Stage serial(device(), Stage::serial);
    EXPECT_TRUE(run_random_program(serial, seed, 300).bytes == plain.bytes) << "seed " << seed;
    finite += plain.finite_share;
  }
  EXPECT_GT(finite / static_cast<double>(programs), 0.9);
}

TEST_P(Merge, SoDoProgramsThatShareHandlesAndStreams) {
  Stage on(device(), Stage::merged);
  Stage off(device(), Stage::unmerged);
  on_threads(8, [&](int thread) {
    for (int round = 0; round < (on_gpu() ? 12 : 3); ++round) {
      const std::uint64_t seed = 1000 + 100 * thread + round;
      expect_same(run_random_program(on, seed, 300), run_random_program(off, seed, 300), seed);
    }
  });
}

TEST_P(Merge, MixedProductsInOneBatchAgreeWithTheOracle) {
  std::vector<Product> products;
  products.reserve(500);
  for (std::uint64_t seed = 0; seed < 500; ++seed) products.emplace_back(handle(), random_product(seed, 40));
  for (Product& product : products) product.run();
  for (Product& product : products) EXPECT_TRUE(product.is_right());
}

TEST_P(Merge, WhateverCouldSeeAResultSendsTheCallsFirst) {
  Counter counter(device());
  Buffer<double> copied(device(), 300, Memory::shared);
  std::fill_n(copied.data(), copied.size(), 0);
  const Stream other(device(), Ordering::independent);
  const Stream null = Stream::null(device());
  const auto in_place = [&] { return *counter.data(); };
  const auto copy_on = [&](const Stream& on) {
    transfer(on, copied.data(), counter.data(), sizeof(double));
    return *copied.data();
  };
  const auto from_another_thread = [&](auto f) {
    std::thread(f).join();
    return in_place();
  };
  const std::vector<std::function<double()>> observers{
      [&] { return stream().wait(), in_place(); },
      [&] {
        while (!stream().done()) continue;
        return in_place();
      },
      [&] { return stream().record().wait(), in_place(); },
      [&] { return other.start_after(stream().record()), copy_on(other); },
      [&] { return copy_on(stream()); },
      [&] { return copy_on(null); },
      [&] { return null.wait(), in_place(); },
      [&] {
        return copy(Handle(null), vector(counter.data(), 1), vector(copied.data(), 1)), null.wait(), *copied.data();
      },
      [&] { return asum(handle(), vector(counter.data(), 1), copied.data()), *copied.data(); },
      [&] { return stream().run_on_host([&] { *copied.data() = in_place(); }), stream().wait(), *copied.data(); },
      [&] { return device().wait(), in_place(); },
      [&] { return from_another_thread([&] { device().wait(); }); },
      [&] { return deallocate(allocate(device(), 1, 1, Memory::device)), in_place(); },
  };
  for (std::size_t round = 0; round < 50 * observers.size(); ++round) {
    counter.add_two(handle());
    ASSERT_EQ(last_kernel(), "merged");
    ASSERT_EQ(observers[round % observers.size()](), counter.expected()) << "observer " << round % observers.size();
  }
}

TEST_P(Merge, CallsStartThoughTheCallerNeverComesBack) {
  Counter counter(device());
  const Index before = on_check() ? check::counts(device()).launches : 0;
  counter.add_two(handle());
  const auto started = [&] {
    if (on_check()) return check::counts(device()).launches == before + 2;
    return *static_cast<volatile double*>(counter.data()) == 2;
  };
  const auto limit = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  while (!started() && std::chrono::steady_clock::now() < limit) std::this_thread::yield();
  EXPECT_TRUE(started());
}

TEST_P(Merge, TheNullStreamAndAHandleThatSaysOffDeferOnlyInABatch) {
  Counter counter(device());
  handle().set_merging(Merging::off);
  Handle null(Stream::null(device()));
  for (Handle* each : {&handle(), &null}) {
    counter.add_two(*each);
    EXPECT_EQ(last_kernel(), "small");
    {
      const BatchScope outer(*each);
      {
        const BatchScope inner(*each);
      }
      counter.add_two(*each);
      EXPECT_EQ(last_kernel(), "merged");
      counter.add_two(Handle(*each));
      EXPECT_EQ(last_kernel(), "small");
    }
    EXPECT_TRUE(refuses([&] { each->end_batch(); }, Status::invalid_value, "no batch has begun"));
  }
  device().wait();
  EXPECT_EQ(*counter.data(), counter.expected());
}

TEST_P(Merge, HipStreamsMergeRocblasCalls) {
  if (device() != Device()) GTEST_SKIP() << "HIP uses the default device";
  hipStream_t own = nullptr;
  rocblas_handle blas = nullptr;
  ASSERT_EQ(hipStreamCreate(&own), hipSuccess);
  ASSERT_EQ(rocblas_create_handle(&blas), rocblas_status_success);
  Counter counter(device());
  const double one = 1;
  const auto last_of_two = [&] {
    for (int call = 0; call < 2; ++call)
      EXPECT_EQ(rocblas_daxpy(blas, 1, &one, counter.data() + 1, 1, counter.data(), 1), rocblas_status_success);
    return last_kernel();
  };
  EXPECT_EQ(last_of_two(), "small");
  EXPECT_EQ(heddle_rocblas_begin_batch(blas), rocblas_status_success);
  EXPECT_EQ(last_of_two(), "merged");
  EXPECT_EQ(heddle_rocblas_end_batch(blas), rocblas_status_success);
  EXPECT_EQ(rocblas_set_stream(blas, own), rocblas_status_success);
  // This program is a client of CUDA itself, so on a GPU it could see calls that were held back.
  EXPECT_EQ(last_of_two(), on_cuda() ? "small" : "merged");
  EXPECT_EQ(hipStreamSynchronize(own), hipSuccess);
  EXPECT_EQ(*counter.data(), 6);
  rocblas_destroy_handle(blas);
  hipStreamDestroy(own);
}

// The short path must decline each of these, for the full checks to name the cause.
TEST_P(Merge, ASmallProductGetsEveryCheck) {
  Buffer<double> memory(device(), 48);
  const Matrix a = matrix(memory.data(), 4, 4);
  const Matrix c = matrix(memory.data() + 32, 4, 4);
  const auto refused = [&](Scalar alpha, Matrix left, Matrix out, const char* words) {
    try {
      gemm(handle(), alpha, left, a, 0, out);
    } catch (const Error& error) {
      return std::string(error.what()).find(words) != std::string::npos;
    }
    return false;
  };
  EXPECT_TRUE(refused(1, a, matrix(memory.data() + 33, 4, 4), "C spans 128 bytes"));
  EXPECT_TRUE(refused(1, a, matrix(memory.data() + 32, 4, 4, 3), "ldc is 3"));
  EXPECT_TRUE(refused(1, matrix(memory.data(), 4, 3), c, "A has 3 columns"));
  EXPECT_TRUE(refused(1, matrix(static_cast<double*>(nullptr), 4, 4), c, "A is a null pointer"));
  EXPECT_TRUE(refused(1, {reinterpret_cast<char*>(memory.data()) + 4, Type::f64, 4, 4, 4}, c, "is not aligned"));
  EXPECT_TRUE(refused(1, {memory.data(), Type::f32, 4, 4, 4}, c, "one type"));
  EXPECT_TRUE(refused(1, triangular(Triangle::upper, a), c, "use trmm"));
  EXPECT_TRUE(refused(1, a, a, "is the same memory"));
  EXPECT_TRUE(refused(c64(0, 1), a, c, "no imaginary part"));
  EXPECT_TRUE(refused(memory.data(), a, c, "host pointer mode"));
}

std::size_t resident_bytes() {
  std::size_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

TEST_P(Merge, MemoryStaysFlat) {
  constexpr int threads = 8;
  constexpr Index outputs = 1000;
  const Index calls = on_gpu() ? 100'000'000 : 400'000;
  const Index passes = on_fibers() ? 10 : calls / threads / outputs;
  std::vector<Handle> handles;
  std::vector<Buffer<double>> memory;
  for (int thread = 0; thread < threads; ++thread) {
    Handle& own = handles.emplace_back(Stream(device()));
    own.set_merging(Merging::own_memory);
    const std::vector<double> ones(outputs + 1, 1);
    transfer(own.stream(), memory.emplace_back(device(), ones.size()).data(), ones.data(),
             ones.size() * sizeof(double));
  }
  const auto run = [&](Index count) {
    on_threads(threads, [&](int thread) {
      double* data = memory[thread].data();
      for (Index call = 0; call < count * outputs; ++call) {
        gemm(handles[thread], 1, matrix(data, 1, 1), matrix(data, 1, 1), 1, matrix(data + 1 + call % outputs, 1, 1));
        // Unless it is waited for, a check device keeps all its work.
        if (on_check() && call % outputs == 0) handles[thread].stream().wait();
      }
      handles[thread].stream().wait();
    });
  };
  run(passes / 10);
  const std::size_t host = resident_bytes();
  const std::size_t free = device().free_bytes();
  run(passes);
  // A sanitizer holds freed memory back.
  if (!HEDDLE_SANITIZED) {
    EXPECT_LE(resident_bytes(), host + (4U << 20U));
  }
  // There, the device's memory is the whole machine's.
  if (!on_fibers()) {
    EXPECT_GE(device().free_bytes(), free);
  }
  std::vector<double> counts(outputs);
  transfer(stream(), counts.data(), memory.back().data() + 1, outputs * sizeof(double));
  const Index expected = 1 + passes + passes / 10;
  EXPECT_EQ(counts, std::vector<double>(outputs, static_cast<double>(expected)));
}

TEST_P(Grouped, ItemsMayDifferInEverything) {
  std::vector<Product> products;
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    ProductCase spec = random_product(seed, seed % 20 == 0 ? 300 : 40);
    spec.passing = Passing::by_value;
    products.emplace_back(handle(), spec);
  }
  std::vector<GemmItem> items(products.size(), {0, {}, {}, 0, {}});
  std::ranges::transform(products, items.begin(), &Product::as_item);
  gemm_grouped(Handle(Stream::null(device())), items);
  for (Product& product : products) EXPECT_TRUE(product.is_right(4e6));
}

TEST_P(Grouped, ABadItemIsNamedAndNoneRuns) {
  Product product(handle(), {Type::f64, {3, 4, 5}});
  std::vector items(3, product.as_item());
  items[2].b.ld = 1;
  const auto before = product.c().bytes();
  EXPECT_TRUE(refuses([&] { gemm_grouped(handle(), items); }, Status::invalid_size, "item 2: gemm: ldb is 1"));
  EXPECT_TRUE(product.c().bytes() == before);
}

TEST_P(Grouped, FromC) {
  heddle_stream own = nullptr;
  heddle_handle c_handle = nullptr;
  ASSERT_EQ(heddle_stream_create(&own, GetParam().c_str()), HEDDLE_OK);
  ASSERT_EQ(heddle_handle_create(&c_handle, own), HEDDLE_OK);
  GuardedVector values(stream(), Type::f32, std::vector<Number>{1, 2, 3, 0});
  auto* x = static_cast<float*>(values.on_device().data);
  const float one = 1;
  const std::array<heddle_gemm_item, 2> items{
      {{HEDDLE_TRANS, HEDDLE_NO_TRANS, 1, 1, 3, &one, x, 3, x, 3, &one, x + 3, 1},
       {HEDDLE_NO_TRANS, HEDDLE_TRANS, 2, 1, 1, &one, x + 2, 2, x + 3, 1, &one, x, 2}}};
  EXPECT_EQ(heddle_gemm_grouped(c_handle, HEDDLE_F32, HEDDLE_F32, items.data(), 2), HEDDLE_OK);
  EXPECT_EQ(heddle_gemm_grouped(c_handle, HEDDLE_F32, HEDDLE_F32, nullptr, 1), HEDDLE_INVALID_POINTER);
  EXPECT_EQ(heddle_gemm_grouped(c_handle, HEDDLE_F32, HEDDLE_F32, items.data(), -1), HEDDLE_INVALID_SIZE);
  EXPECT_EQ(heddle_end_batch(c_handle), HEDDLE_INVALID_VALUE);
  EXPECT_EQ(heddle_stream_wait(own), HEDDLE_OK);
  EXPECT_EQ(values.values(), (std::vector<Number>{43, 198, 3, 14}));
  heddle_handle_destroy(c_handle);
  heddle_stream_destroy(own);
}

}  // namespace
}  // namespace heddle::test
