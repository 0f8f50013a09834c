// Runs every plan that the GPU's families offer for a product, and not only the one that would be chosen.

#include <cstdlib>
#include <set>

#include "cuda/random_product.hpp"

namespace heddle::detail::gpu {
namespace {

class EveryPlan : public testing::TestWithParam<Type> {
 protected:
  void SetUp() override {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no test sets a variable.
    if (std::getenv("HEDDLE_TEST_GPU") != nullptr)
      check(cudaSetDevice(0), "finding the GPU that HEDDLE_TEST_GPU demands");
    if (!BareGpu::exists()) GTEST_SKIP() << "it needs a GPU";
  }

  static Math math() { return GetParam() == Type::f32 ? Math::tf32 : Math::automatic; }
  static Matmul large_product() {
    const Operand large = dense(nullptr, GetParam(), 4096, 4096);
    return {math(), {}, large, large, {}, large};
  }
};

auto kind_of(const Plan& plan) { return std::tuple(plan.name, plan.tile.rows, plan.tile.cols, plan.cluster); }

// It is short enough for racecheck.
TEST_P(EveryPlan, IsRightOnceForEachKernelAndWayOfAdding) {
  const BareGpu gpu;
  std::set<decltype(kind_of({}))> kinds;
  std::set<std::tuple<std::string_view, bool, bool>> ways;
  const auto is_repeat = [&](const Plan& plan) {
    const bool is_new_way = ways.emplace(plan.name, plan.split_k > 1, plan.reduces_in_cluster).second;
    return !kinds.insert(kind_of(plan)).second && !is_new_way;
  };
  // Blocks go round their rings, and some take a second tile.
  const Plain small{272, 144, size_of(GetParam()) < 4 ? 1024 : 256, 8};
  EXPECT_GE(RandomProduct(GetParam(), math(), 0, small).expect_plans_right(gpu, is_repeat).size(), 2U);
}

TEST_P(EveryPlan, IsRightOnRandomProducts) {
  const BareGpu gpu;
  bool any_partial = false;
  bool any_clustered = false;
  std::set<decltype(kind_of({}))> seen;
  for (std::uint64_t seed = 0; seed < 24 && !HasFailure(); ++seed) {
    SCOPED_TRACE(text("seed ", seed));
    // The first has a little more than a whole round of tiles.
    RandomProduct product(GetParam(), math(), seed, seed == 0 ? std::optional(Plain{384, 336, 512, 16}) : std::nullopt);
    for (const Plan& plan : product.expect_plans_right(gpu, [](auto&) { return false; })) {
      seen.insert(kind_of(plan));
      any_partial = any_partial || plan.is_partial();
      any_clustered = any_clustered || plan.reduces_in_cluster;
    }
  }
  EXPECT_TRUE(any_partial);
  EXPECT_EQ(any_clustered, gpu.target().chip.model->runs(Family::hopper));
  for (const Plan& plan : plans_for(large_product(), gpu.target().chip)) {
    EXPECT_TRUE(seen.contains(kind_of(plan))) << plan.name << " was never run";
  }
}

// Each block takes many tiles, so it stores one while it works on the next, and waits for the others between laps.
TEST_P(EveryPlan, IsRightWhenFewBlocksTakeManyLongTiles) {
  const BareGpu gpu;
  const auto cuts_work = [](const Plan& plan) { return plan.split_k > 1 || plan.is_partial(); };
  const Plain deep{1024, 768, size_of(GetParam()) == 1 ? 16384 : 8192, 4};
  const Plain shallow{1024, 768, 192, 4};
  const bool has_one_plan = GetParam() == Type::i32 && !gpu.target().chip.model->runs(Family::hopper);
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    SCOPED_TRACE(text("seed ", seed));
    RandomProduct product(GetParam(), math(), seed, seed < 2 ? deep : shallow);
    EXPECT_GE(product.expect_plans_right(gpu, cuts_work).size(), has_one_plan ? 1U : 2U);
  }
}

TEST_P(EveryPlan, IsRightInRuns) {
  if (size_of(GetParam()) < 4 || GetParam() == Type::i32) GTEST_SKIP() << "only the solvers' types have runs";
  BareGpu gpu;
  gpu.sum_in_runs();
  bool any_in_runs = false;
  for (std::uint64_t seed = 0; seed < 8 && !HasFailure(); ++seed) {
    for (const Plan& plan :
         RandomProduct(GetParam(), Math::automatic, seed).expect_plans_right(gpu, [](auto&) { return false; }))
      any_in_runs = any_in_runs || plan.name.ends_with(".runs");
  }
  EXPECT_TRUE(any_in_runs);
}

INSTANTIATE_TEST_SUITE_P(, EveryPlan,
                         testing::Values(Type::f16, Type::bf16, Type::f32, Type::f64, Type::c32, Type::c64, Type::i8,
                                         Type::i32),
                         [](const auto& given) { return std::string(name_of(given.param)); });

}  // namespace
}  // namespace heddle::detail::gpu
