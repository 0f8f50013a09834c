// The simulator itself: it must show the faults that it is there for.

#include <gtest/gtest.h>

#include "gpu/launch.cuh"

namespace heddle::detail::gpu {
namespace {

constexpr int threads = 64;
const Target ada{{&chip_model("sm_89")}};

// Each thread copies a word, and reads one that the other warp has copied.
void exchange_words(const int* from, int* to, bool waits, bool synchronises) {
  cp_async<4>(4 * thread_index(), &from[thread_index()], true);
  if (waits) cp_async_wait_all();
  if (synchronises) __syncthreads();
  to[thread_index()] = reinterpret_cast<const int*>(dynamic_shared())[thread_index() ^ warp_threads];
  cp_async_wait_all();
}

TEST(Simulator, AMissingWaitOrBarrierSpoilsTheResult) {
  for (const bool waits : {false, true}) {
    for (const bool synchronises : {false, true}) {
      const std::vector from(threads, 7);
      std::vector to(threads, 0);
      launch(exchange_words, {1, threads, 4 * threads}, ada, from.data(), to.data(), waits, synchronises);
      EXPECT_EQ(to == from, waits && synchronises);
    }
  }
}

TEST(Simulator, WhatWouldHangOrTrapEndsTheProcess) {
  const auto run = [](void (*kernel)(), int shared_bytes) { launch(kernel, {1, threads, shared_bytes}, ada); };
  static std::uint32_t words[4];
  EXPECT_DEATH(run([] { thread_index() > 0 ? __syncthreads() : void(); }, 0), "never come");
  EXPECT_DEATH(run([] {}, 100 << 10), "too little shared memory");
  EXPECT_DEATH(run([] { ldmatrix(words, 16 * lane_index()); }, 256), "past the block's");
  EXPECT_DEATH(run([] { ldmatrix(words, 8); }, 256), "misaligned");
  EXPECT_DEATH(run([] { ldmatrix(words, 128 * lane_index()); }, 4096), "bank conflict");
}

// Adds sixteen products of 2^-12 and b to 1.
void add_small_terms(f16 b, float* result) {
  const auto twice = [](f16 x) { return x.bits * 0x10001U; };
  const std::vector left(4, twice(static_cast<f16>(0x1p-12F)));
  const std::vector right(2, twice(b));
  float sums[4] = {1, 1, 1, 1};
  mma<f16>(sums, left.data(), right.data());
  *result = sums[0];
}

TEST(Simulator, EachGenerationDropsWhatIsBelowItsGuardBits) {
  const auto gain = [](simt::TensorCore generation, float term) {
    simt::tensor_core = generation;
    std::array result{0.0F};
    launch(add_small_terms, {1, warp_threads}, ada, static_cast<f16>(term * 0x1p12F), result.data());
    return (result[0] - 1) / term;
  };
  EXPECT_EQ(gain(simt::hopper_and_blackwell, 0x1p-25F), 16);
  EXPECT_EQ(gain(simt::hopper_and_blackwell, 0x1p-26F), 0);
  EXPECT_EQ(gain(simt::ampere_and_ada, 0x1p-24F), 16);
  EXPECT_EQ(gain(simt::ampere_and_ada, 0x1p-25F), 0);
}

}  // namespace
}  // namespace heddle::detail::gpu
