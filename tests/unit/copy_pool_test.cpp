#include "cpu/copy_pool.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <random>
#include <thread>
#include <vector>

namespace heddle::detail::cpu {
namespace {

// There are more callers than the pool has boards, and each job's team differs from the last one's.
TEST(CopyPool, RunsEachPieceOnceAndNoThreadNumberTwiceAtATime) {
  const auto call_often = [](unsigned seed) {
    std::mt19937 random(seed);
    for (int job = 0; job < 300; ++job) {
      const auto threads = static_cast<int>(1 + random() % 6);
      std::vector<int> runs(random() % 20);
      std::vector<std::atomic<int>> users(threads);
      std::atomic<bool> is_shared{false};
      pool_for(std::ssize(runs), threads, [&](Index piece, int thread) {
        if (++users.at(thread) != 1) is_shared = true;
        if (piece % 3 == 0) std::this_thread::yield();
        ++runs.at(piece);
        --users.at(thread);
      });
      ASSERT_FALSE(is_shared);
      ASSERT_EQ(std::ranges::count(runs, 1), std::ssize(runs));
    }
  };
  std::vector<std::jthread> callers(12);
  for (unsigned seed = 0; seed < callers.size(); ++seed) callers[seed] = std::jthread(call_often, seed);
}

TEST(CopyPool, AHelperTakesPiecesWhileTheCallerIsBusy) {
  constexpr int pieces = 8;
  std::atomic<int> finished{0};
  int finished_meanwhile = 0;
  pool_for(pieces, 2, [&](Index piece, int /*thread*/) {
    const auto limit = std::chrono::steady_clock::now() + std::chrono::seconds(20);
    while (piece == 0 && finished < pieces - 1 && std::chrono::steady_clock::now() < limit) std::this_thread::yield();
    if (piece == 0) finished_meanwhile = finished;
    ++finished;
  });
  EXPECT_EQ(finished_meanwhile, pieces - 1);
}

}  // namespace
}  // namespace heddle::detail::cpu
