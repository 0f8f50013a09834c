// The planner on every row of the table of chips.

#include <gtest/gtest.h>

#include <cmath>
#include <set>

#include "gpu/family.hpp"
#include "gpu/vendor/library.hpp"

namespace heddle::detail::gpu {
namespace {

Matmul product(Type type, Index m, Index n, Index k, Math math = Math::automatic) {
  return {math, constant(1), dense(nullptr, type, m, k), dense(nullptr, type, k, n), {}, dense(nullptr, type, m, n)};
}

std::set<std::string_view> offered(const ChipModel& chip, Type type, Math math = Math::automatic) {
  std::set<std::string_view> names;
  for (const Plan& plan : plans_for(product(type, 4096, 4096, 4096, math), {&chip, 100}))
    names.insert(plan.name.substr(plan.name.find('.') + 1));
  return names;
}

std::string_view chosen(const ChipModel& chip, Type type, Index n) {
  return choose(product(type, n, n, n), {&chip, 100}).name;
}

TEST(EveryChip, HasAFastKernelWithAFiniteCostForEveryTypeAndShape) {
  for (const ChipModel& chip : chip_models()) {
    for (const Type type : {Type::f16, Type::bf16, Type::f32, Type::f64, Type::c32, Type::c64, Type::i8, Type::i32}) {
      for (const auto& [m, n, k] :
           {std::array<Index, 3>{8192, 8192, 8192}, {500, 500, 1}, {3, 90'000, 70}, {9, 9, 2'000'000}}) {
        const Plan plan = choose(product(type, m, n, k), {&chip, 100});
        EXPECT_TRUE(plan.name.starts_with(chip.runs(Family::hopper) ? "sm90." : "sm80.") && plan.seconds > 0 &&
                    std::isfinite(plan.seconds))
            << chip.architecture << ' ' << name_of(type) << ' ' << m << ": " << plan.name;
      }
    }
  }
}

TEST(EveryChip, OffersOnlyPlainArithmeticInIeeeMode) {
  for (const ChipModel& chip : chip_models()) {
    for (const Type type : {Type::f32, Type::f64, Type::c32, Type::c64}) {
      for (const std::string_view name : offered(chip, type, Math::ieee))
        EXPECT_TRUE(name == "fma" || name == "mma" || name == "f64") << chip.architecture << ' ' << name;
    }
    EXPECT_FALSE(offered(chip, Type::f32).contains("tf32"));
  }
}

TEST(EveryChip, SplitsFp32UnlessItIsAGeForce) {
  for (const ChipModel& chip : chip_models()) {
    for (const Type type : {Type::f32, Type::c32})
      EXPECT_EQ(offered(chip, type).contains("split"), !chip.is_geforce) << chip.architecture;
  }
  EXPECT_EQ(chosen(chip_model("sm_80"), Type::f32, 4096), "sm80.split");
  EXPECT_EQ(chosen(chip_model("sm_80"), Type::f32, 256), "sm80.fma");
}

TEST(EveryChip, EmulatesFp64SoonerWhereItHasFewUnits) {
  for (const ChipModel& chip : chip_models()) {
    EXPECT_TRUE(chosen(chip, Type::f64, 16384).ends_with(".modular")) << chip.architecture;
    EXPECT_EQ(chosen(chip, Type::f64, 768).ends_with(".modular"), chip.peak.f64 == 2) << chip.architecture;
  }
}

TEST(EveryChip, AnUnknownOneEmulatesNothing) {
  const ChipModel& unknown = chip_model("sm_999");
  EXPECT_EQ(offered(unknown, Type::f32), std::set<std::string_view>{"fma"});
  EXPECT_EQ(offered(unknown, Type::c64), std::set<std::string_view>{"mma"});
  EXPECT_EQ(offered(unknown, Type::bf16), std::set<std::string_view>{"half"});
}

std::string_view chosen_with_vendor(const ChipModel& chip, const Matmul& call) {
  return choose(call, {&chip, 100, 0, &chip}).name;
}

TEST(EveryChip, LeavesLongPlainProductsToTheVendorAndKeepsShortOnes) {
  for (const ChipModel& chip : chip_models()) {
    for (const Type type : {Type::f16, Type::bf16, Type::f32, Type::f64, Type::c32, Type::c64}) {
      EXPECT_EQ(chosen_with_vendor(chip, product(type, 4096, 4096, 4096, Math::ieee)), "cublas") << chip.architecture;
      EXPECT_NE(chosen_with_vendor(chip, product(type, 128, 128, 16, Math::ieee)), "cublas") << chip.architecture;
      EXPECT_NE(choose_for_host_tile(product(type, 4096, 4096, 4096), 4096, {&chip, 100, 0, &chip}).name, "cublas");
    }
    EXPECT_NE(chosen_with_vendor(chip, product(Type::i32, 4096, 4096, 4096)), "cublas");
  }
  EXPECT_EQ(chosen_with_vendor(chip_model("sm_999"), product(Type::f64, 4096, 4096, 4096)), "cublas");
  EXPECT_EQ(chosen_with_vendor(chip_model("sm_100"), product(Type::f64, 16384, 16384, 16384)), "cublas.modular");
}

TEST(EveryChip, KeepsByteProductsWithAShortKOnlyOnHopper) {
  const auto kernel = [](const ChipModel& chip, Index m, Index n, Index k) {
    const Operand a = dense(nullptr, Type::i8, k, m).transposed();
    return chosen_with_vendor(
        chip, {Math::automatic, constant(1), a, dense(nullptr, Type::i8, k, n), {}, dense(nullptr, Type::i32, m, n)});
  };
  for (const ChipModel& chip : chip_models()) {
    EXPECT_EQ(kernel(chip, 5000, 3200, 1600), chip.runs(Family::hopper) ? "sm90.i8" : "cublas") << chip.architecture;
    EXPECT_EQ(kernel(chip, 5000, 3200, 6400), "cublas") << chip.architecture;
    EXPECT_EQ(kernel(chip, 50'000, 160, 1600), "cublas") << chip.architecture;
  }
}

TEST(EveryChip, EmulatesARank2kUpdateOnlyWhereThatBeatsTheVendor) {
  const auto is_left = [](const char* architecture, Type type, Index n) {
    alignas(vector_bytes) std::array<std::byte, 2 * vector_bytes> operands{};
    Matmul call = product(type, n, n, n);
    call.a.data = operands.data();
    call.b = dense(&operands[vector_bytes], type, n, n).transposed();
    call.c.band.above = 0;
    call.c.structure = Structure::symmetric;
    const ChipModel& chip = chip_model(architecture);
    return vendor::takes_rank2k(call, {&chip, 132, 0, &chip});
  };
  EXPECT_TRUE(is_left("sm_90", Type::f64, 3072));
  EXPECT_FALSE(is_left("sm_90", Type::f64, 6144));
  EXPECT_FALSE(is_left("sm_90", Type::c64, 2048));
  EXPECT_FALSE(is_left("sm_90", Type::f32, 2048));
  EXPECT_FALSE(is_left("sm_89", Type::f64, 2048));
}

TEST(EveryChip, EmulatesWhatItsInterposerTakes) {
  for (const ChipModel& chip : chip_models()) {
    for (const auto& [type, lead] : {std::pair(Type::f32, chip.f32_lead), std::pair(Type::f64, chip.f64_lead)}) {
      const Index edge = std::max<Index>(lead, 1024);
      EXPECT_TRUE(lead == 0 || choose(product(type, edge, edge, edge), {&chip, 100, 0, &chip}).is_emulation)
          << chip.architecture << ' ' << name_of(type) << ' ' << lead;
    }
    EXPECT_GT(chip.f64_lead, 0) << chip.architecture;
  }
}

TEST(EveryChip, GetsOnlyTilesThatFitItsSharedMemory) {
  for (const ChipModel& chip : chip_models()) {
    for (const Type type : {Type::f16, Type::i8, Type::f64}) {
      const std::vector<Plan> plans = plans_for(product(type, 4096, 4096, 4096), {&chip, 100});
      EXPECT_EQ(std::ranges::max(plans, {}, [](const Plan& plan) { return plan.tile.rows; }).tile.rows,
                chip.shared_bytes >= 144 << 10 ? 256 : 128);
    }
  }
}

}  // namespace
}  // namespace heddle::detail::gpu
