// The parts of the CUDA device that need no GPU.

#include <gtest/gtest.h>

#include <map>
#include <set>

#include "cuda/gemm/tile_scheduler.hpp"
#include "gpu/family.hpp"
#include "gpu/kernels.hpp"

namespace heddle::detail::gpu {
namespace {

const Chip h100{&chip_model("sm_90"), 132};

Matmul product(Type type, Index m, Index n, Index k, Math math = Math::automatic) {
  return {
      .math = math, .a = dense(nullptr, type, m, k), .b = dense(nullptr, type, k, n), .c = dense(nullptr, type, m, n)};
}

std::string_view chosen(Type type, Index m, Index n, Index k, Math math = Math::automatic, const char* sm = "sm_90") {
  return choose(product(type, m, n, k, math), Chip{&chip_model(sm), 132}).name;
}

TEST(CudaChoice, LargeProductsOnHopperUseThePipeline) {
  EXPECT_EQ(chosen(Type::bf16, 4096, 4096, 4096), "sm90.half");
  EXPECT_EQ(chosen(Type::i8, 4096, 4096, 4096), "sm90.i8");
  EXPECT_EQ(chosen(Type::i32, 4096, 4096, 4096), "sm90.planes");
  EXPECT_EQ(chosen(Type::f32, 4096, 4096, 4096, Math::tf32), "sm90.tf32");
  for (const Type type : {Type::f32, Type::c32}) EXPECT_EQ(chosen(type, 4096, 4096, 4096), "sm90.split");
  for (const Type type : {Type::f64, Type::c64}) EXPECT_EQ(chosen(type, 8192, 8192, 8192), "sm90.modular");
}

TEST(CudaChoice, EmulationIsNeverOfferedOutsideItsPromise) {
  const auto offered = [](Type type, Index k, Math math) {
    std::set<std::string_view> names;
    for (const Plan& plan : plans_for(product(type, 4096, 4096, k, math), h100)) names.insert(plan.name);
    return names;
  };
  using Names = std::set<std::string_view>;
  for (const Type type : {Type::f32, Type::c32}) EXPECT_EQ(offered(type, 4096, Math::ieee), Names{"sm90.fma"});
  const Names native{"sm90.f64", "sm90.mma"};
  EXPECT_EQ(offered(Type::f64, 4096, Math::ieee), native);
  EXPECT_EQ(offered(Type::c64, 4096, Math::ieee), Names{"sm90.mma"});
  EXPECT_EQ(offered(Type::f32, 63, Math::automatic), Names{"sm90.fma"});
  EXPECT_EQ(offered(Type::f32, 127, Math::automatic), (Names{"sm90.fma", "sm90.triple"}));
  for (const Index k : {255, (1 << 20) + 1}) EXPECT_EQ(offered(Type::f64, k, Math::automatic), native);
}

TEST(CudaChoice, ShapeDecides) {
  const auto plan = [](Index m, Index n, Index k) { return choose(product(Type::f64, m, n, k), h100); };
  EXPECT_GT(plan(64, 64, 1'000'000).split_k, 30);
  EXPECT_LT(plan(100'000, 8, 1000).tile.cols, 64);
  EXPECT_TRUE(plan(4224 + 32, 512, 2048).is_partial());
  EXPECT_NE(plan(16384, 16384, 256).name, "sm90.modular");
}

TEST(CudaChoice, ThePiecesOfOneProductAgreeOnTheirKernel) {
  for (const Type type : {Type::f16, Type::f32, Type::f64, Type::c32, Type::c64}) {
    for (const Index k : {10, 100, 4096}) {
      const Plan large = choose_for_host_tile(product(type, 8192, 8192, k), 16384, h100);
      EXPECT_EQ(large.name == "sm90.modular", real_type(type) == Type::f64 && k == 4096) << large.name;
      for (const Index m : {1, 40, 2464}) {
        const Plan plan = choose_for_host_tile(product(type, m, 16, k), 16384, h100);
        EXPECT_TRUE(plan.name == large.name && plan.split_k == 1 && !plan.is_partial()) << plan.name;
      }
    }
  }
}

TEST(CudaChoice, AGramMatrixHasThePlanOfAProductWithACopy) {
  alignas(16) std::array<std::byte, 32> memory{};
  const auto plan = [&](Type type, Index n, Index k, const Chip& chip, int b_at) {
    Matmul call = product(type, n, n, k);
    call.a = dense(memory.data(), type, n, k);
    call.b = dense(&memory.at(b_at), type, n, k).transposed();
    const Plan found = choose(call, chip);
    return std::tuple{found.name, found.split_k, found.reduces_in_cluster, found.rows, found.cols};
  };
  for (const Chip& chip : {h100, Chip{&chip_model("sm_80"), 108}}) {
    for (const Type type : {Type::f32, Type::c32, Type::f64, Type::c64}) {
      for (Index n = 256; n <= 4096; n += 128) {
        for (const Index k : {256, 2048, 30000})
          ASSERT_EQ(plan(type, n, k, chip, 0), plan(type, n, k, chip, 16)) << name_of(type) << ' ' << n << ' ' << k;
      }
    }
  }
}

TEST(CudaChoice, ASmallProductOnHostOperandsPacksNoResidues) {
  EXPECT_NE(choose_for_host_tile(product(Type::f64, 64, 64, 4096), 64, h100).name, "sm90.modular");
}

TEST(CudaChoice, ExtentsBeyondTmaUseTheGeneralKernel) {
  EXPECT_EQ(chosen(Type::f16, Index{1} << 31, 8, 8), "cuda.general");
}

TEST(CudaChoice, SmallProductsHaveAKernelOfTheirOwnOnEveryGpu) {
  for (const char* sm : {"sm_80", "sm_90"}) EXPECT_EQ(chosen(Type::f64, 23, 23, 23, Math::ieee, sm), "cuda.small");
  EXPECT_EQ(chosen(Type::f64, 23, 23, 100'000, Math::ieee, "sm_80"), "sm80.mma");
}

TEST(CudaChoice, AChipGetsOnlyWhatItsFamiliesHave) {
  const Chip a100{&chip_model("sm_80"), 108};
  EXPECT_EQ(choose_for_host_tile(product(Type::f32, 8, 8, 8), 8, a100).name, "sm80.fma");

  Matmul triangular = product(Type::f32, 4096, 4096, 4096);
  triangular.a.structure = Structure::triangular;
  triangular.a.band.above = 0;
  EXPECT_TRUE(plans_for(triangular, a100).empty());
  EXPECT_EQ(choose(triangular, h100).name, "sm90.split");
}

TEST(CudaChoice, VectorsMustBeDenseAndInPhase) {
  alignas(16) std::array<float, 8> memory{};
  const auto name = [&](Type type, int x_at, int y_at, Index inc) {
    return choose(Map{.x = {&memory[x_at], type, false, 100, 1, inc}, .y = {&memory[y_at], type, false, 100, 1}}).name;
  };
  EXPECT_EQ(name(Type::f32, 1, 5, 1), "cuda.vector");
  EXPECT_EQ(name(Type::f32, 1, 4, 1), "cuda.general");
  EXPECT_EQ(name(Type::f32, 0, 4, 2), "cuda.general");
  EXPECT_EQ(name(Type::c32, 1, 5, 1), "cuda.general");
}

TEST(TileScheduler, SlicesCoverEachStepOnce) {
  for (int steps = 1; steps < 40; ++steps) {
    for (int split_k = 1; split_k <= steps; ++split_k) {
      Matmul call = product(Type::f32, 10, 10, 1);
      call.batch = 2;
      const TileScheduler scheduler(call, {64, 64}, steps, split_k);
      int next = 0;
      for (int index = 0; index < scheduler.count(); ++index) {
        const WorkTile work = scheduler[index];
        ASSERT_TRUE(work.steps > 0 && work.item * steps + work.first_step == next && work.output == index);
        next += work.steps;
      }
      ASSERT_EQ(next, 2 * steps);
    }
  }
}

TEST(TileScheduler, AClustersBlocksHaveTheSlicesOfOneTile) {
  Matmul call = product(Type::f32, 130, 70, 1);
  call.batch = 2;
  for (int split_k = 2; split_k <= max_cluster_split_k; ++split_k) {
    const TileScheduler scheduler(call, {64, 64}, 11, split_k);
    std::map<std::tuple<int, int, int>, std::pair<int, int>> first_block_and_steps;
    for (int block = 0; block < scheduler.count(); ++block) {
      const WorkTile work = scheduler.in_cluster_order(block);
      auto& [first, steps] = first_block_and_steps.try_emplace({work.item, work.i0, work.j0}, block, 0).first->second;
      ASSERT_TRUE(first == block / split_k * split_k && work.first_step == steps && work.output == work.item);
      steps += work.steps;
    }
    ASSERT_EQ(first_block_and_steps.size(), 2 * 3 * 2);
    for (const auto& [tile, seen] : first_block_and_steps) ASSERT_EQ(seen.second, 11);
  }
}

TEST(TileScheduler, ATrianglesTilesComeOnceEachAndTheLongestFirst) {
  for (const bool by_rows : {true, false}) {
    for (const Band band : {Band{.below = 0}, Band{.above = 0}}) {
      Matmul call = product(Type::f64, by_rows ? 300 : 2100, by_rows ? 2100 : 300, 300);
      Operand& triangle = by_rows ? call.a : call.b;
      triangle.structure = Structure::triangular;
      triangle.band = band;
      const TileScheduler scheduler(call, {32, 32}, 10);
      std::set<std::pair<int, int>> seen;
      int rises = 0;
      for (int index = 0, steps = 10; index < scheduler.count(); ++index) {
        WorkTile work = scheduler.longest_first(index, call);
        clip_to_triangle(work, call, 32);
        ASSERT_TRUE(work.i0 < call.m() && work.j0 < call.n() && seen.emplace(work.i0, work.j0).second);
        rises += work.steps > std::exchange(steps, work.steps) ? 1 : 0;
      }
      EXPECT_EQ(rises, 1) << "there are two bands";
    }
  }
}

TEST(TileOrder, VisitsEveryTileOnce) {
  for (int down = 1; down < 20; ++down) {
    for (int across = 1; across < 6; ++across) {
      const TileOrder order{down, across, 8};
      std::set<std::pair<int, int>> seen;
      for (int index = 0; index < order.count(); ++index) {
        const auto [row, col] = order[index];
        ASSERT_TRUE(row >= 0 && row < down && col >= 0 && col < across);
        seen.emplace(row, col);
      }
      ASSERT_EQ(std::ssize(seen), down * across);
    }
  }
}

}  // namespace
}  // namespace heddle::detail::gpu
