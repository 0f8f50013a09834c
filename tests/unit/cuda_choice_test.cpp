// The parts of the CUDA device that need no GPU.

#include <gtest/gtest.h>

#include <set>

#include "cuda/kernels.hpp"
#include "cuda/sm90/tile_order.hpp"

namespace heddle::detail::cuda {
namespace {

std::string_view chosen(Type type, Index m, Index n, Index k, Math math = Math::automatic, int sm = 90) {
  const auto operand = [&](Index rows, Index cols) { return Operand{nullptr, type, false, rows, cols, 1, rows}; };
  return choose(Matmul{.math = math, .a = operand(m, k), .b = operand(k, n), .c = operand(m, n)}, Chip{sm, 132}).name;
}

TEST(CudaChoice, LargeProductsOnHopperUseThePipeline) {
  EXPECT_EQ(chosen(Type::bf16, 4096, 4096, 4096), "sm90.half");
  EXPECT_EQ(chosen(Type::f32, 4096, 4096, 4096), "sm90.split");
  EXPECT_EQ(chosen(Type::f64, 4096, 4096, 4096, Math::ieee), "sm90.f64");
}

TEST(CudaChoice, TheSplitIsNeverUsedOutsideItsPromise) {
  EXPECT_EQ(chosen(Type::f32, 4096, 4096, 4096, Math::ieee), "cuda.general");
  EXPECT_EQ(chosen(Type::f32, 4096, 4096, 255), "cuda.general");
}

TEST(CudaChoice, OtherGpusAndExtentsBeyondTmaUseTheGeneralKernel) {
  for (const int sm : {80, 89, 100})
    EXPECT_EQ(chosen(Type::f16, 4096, 4096, 4096, Math::automatic, sm), "cuda.general");
  EXPECT_EQ(chosen(Type::f16, Index{1} << 31, 8, 8), "cuda.general");
}

TEST(CudaChoice, SmallProductsHaveAKernelOfTheirOwnOnEveryGpu) {
  for (const int sm : {80, 90}) EXPECT_EQ(chosen(Type::f64, 23, 23, 23, Math::ieee, sm), "cuda.small");
  EXPECT_EQ(chosen(Type::f64, 23, 23, 100'000, Math::ieee, 80), "cuda.general");
}

TEST(CudaChoice, VectorsMustBeDenseAndInPhase) {
  alignas(16) std::array<float, 8> memory{};
  const auto name = [&](Type type, int x_at, int y_at, Index inc) {
    return choose(Map{.x = {&memory[x_at], type, false, 100, 1, inc}, .y = {&memory[y_at], type, false, 100, 1}}, {})
        .name;
  };
  EXPECT_EQ(name(Type::f32, 1, 5, 1), "cuda.vector");
  EXPECT_EQ(name(Type::f32, 1, 4, 1), "cuda.general");
  EXPECT_EQ(name(Type::f32, 0, 4, 2), "cuda.general");
  EXPECT_EQ(name(Type::c32, 1, 5, 1), "cuda.general");
}

TEST(TileOrder, VisitsEveryTileOnce) {
  for (int down = 1; down < 20; ++down) {
    for (int across = 1; across < 6; ++across) {
      const sm90::TileOrder order{down, across, 8};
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
}  // namespace heddle::detail::cuda
