#include "plan/route.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace heddle::detail {
namespace {

constexpr Host server{16, 16, 64};
constexpr Host laptop{4, 4, 32};

Machine with(std::string_view architecture, int multiprocessors, Host host = server) {
  return {host, chip_model(architecture), multiprocessors};
}

Workload product(Type type, Index m, Index n, Index k, Caller caller = Caller::heddle) {
  const auto real = [](Index count) { return static_cast<double>(count); };
  return {.caller = caller,
          .type = type,
          .m = m,
          .n = n,
          .k = k,
          .flops = 2 * real(m * n * k),
          .bytes = real((m * k + k * n + m * n) * size_of(type)),
          .has_pageable = caller != Caller::cublas,
          .has_resident = caller == Caller::cublas,
          .may_emulate = true};
}

Workload cube(Type type, Index n, Caller caller = Caller::heddle) { return product(type, n, n, n, caller); }

Workload factorisation(Index n, Caller caller) {
  Workload call = cube(Type::f64, n, caller);
  call.flops /= 3;
  call.is_solver = call.is_triangular = true;
  call.panel_columns = n;
  return call;
}

TEST(Route, ASolverMovesOnlyIfItIsLarge) {
  const Machine machine = with("sm_90", 132);
  for (const Caller caller : {Caller::blas, Caller::cublas}) {
    const auto site = [&](Index n) { return route_for(factorisation(n, caller), machine).site; };
    const auto [own, gpu] =
        caller == Caller::blas ? std::pair(Site::cpu, Site::tiled) : std::pair(Site::cublas, Site::gpu);
    EXPECT_EQ(site(16384), gpu);
    EXPECT_EQ(site(1000), own);
  }
}

TEST(Route, ATriangleThatEachCoreReadsWholeSlowsTheCpu) {
  Workload solve = product(Type::f64, 16384, 16, 16384, Caller::blas);
  solve.flops /= 2;
  solve.bytes /= 2;
  EXPECT_EQ(route_for(solve, with("sm_90", 132)).site, Site::cpu);
  solve.serial_bytes = solve.bytes;
  EXPECT_EQ(route_for(solve, with("sm_90", 132)).site, Site::tiled);
}

TEST(Route, OfSolvesForOneVectorOnlyALargeCholeskyOneMoves) {
  const auto site = [](double n, double triangles_stored) {
    Workload solve = product(Type::f64, static_cast<Index>(n), 1, static_cast<Index>(n), Caller::blas);
    solve.serial_bytes = 8 * n * n;
    solve.bytes = 4 * n * n * triangles_stored;
    return route_for(solve, with("sm_90", 132)).site;
  };
  EXPECT_EQ(site(8192, 1), Site::tiled);
  EXPECT_EQ(site(2048, 1), Site::cpu);
  EXPECT_EQ(site(8192, 2), Site::cpu);
}

TEST(Route, ADecompositionMovesOnlyIfItsReductionIsLong) {
  const Machine machine = with("sm_90", 132);
  for (const Decomposition::Method method : {Decomposition::eigen, Decomposition::singular}) {
    const auto site = [&](Index n) { return route_for(workload_of(method, Type::f64, n, n, n), machine).site; };
    EXPECT_EQ(site(4096), Site::tiled);
    EXPECT_EQ(site(512), Site::cpu);
  }
  EXPECT_EQ(route_for(workload_of(Decomposition::singular, Type::f64, 1'000'000, 20, 0), machine).site, Site::cpu);
}

TEST(Route, SmallAndThinProductsStayOnTheCpu) {
  const Machine h100 = with("sm_90", 132);
  EXPECT_EQ(route_for(cube(Type::f64, 128), h100).site, Site::cpu);
  EXPECT_EQ(route_for(product(Type::f64, 8192, 8192, 8), h100).site, Site::cpu);
  const Route large = route_for(cube(Type::f64, 2048), h100);
  EXPECT_EQ(large.site, Site::tiled);
  EXPECT_TRUE(large.explanation().starts_with("the GPU is quicker (cpu ")) << large.explanation();
}

TEST(Route, ACardWithFewFp64UnitsGetsFp64FromAStrongHostOnlyIfItCanEmulate) {
  EXPECT_EQ(route_for(cube(Type::f64, 4096), with("sm_999", 82)).site, Site::cpu);
  EXPECT_EQ(route_for(cube(Type::f64, 4096), with("sm_86", 82)).site, Site::tiled);
  EXPECT_EQ(route_for(cube(Type::f32, 4096), with("sm_86", 82)).site, Site::tiled);
  EXPECT_EQ(route_for(cube(Type::f64, 4096), with("sm_86", 82, laptop)).site, Site::tiled);
  EXPECT_EQ(route_for(cube(Type::f64, 4096), with("sm_80", 108)).site, Site::tiled);
}

TEST(Route, AnUnknownChipIsTakenForTheSlowest) {
  const ChipModel& unknown = chip_model("sm_999");
  const ChipModel& fastest = fastest_chip_model();
  for (const ChipModel& known : chip_models()) {
    EXPECT_TRUE(unknown.f32_flops <= known.f32_flops && unknown.f64_flops <= known.f64_flops &&
                unknown.link_bytes <= known.link_bytes && unknown.shared_bytes <= known.shared_bytes)
        << known.architecture;
    EXPECT_TRUE(known.f32_flops <= fastest.f32_flops && known.f64_flops <= fastest.f64_flops) << known.architecture;
  }
}

// Routing knows a GPU only by its architecture, so both rows must agree on what it reads.
TEST(Route, AGeForceHasItsOwnRowWithTheSameRoutes) {
  for (const ChipModel& chip : chip_models()) {
    EXPECT_EQ(&chip_model(chip.architecture, chip.is_geforce ? "NVIDIA GeForce RTX" : "NVIDIA RTX"), &chip);
    const ChipModel& other = chip_model(chip.architecture);
    EXPECT_TRUE(chip.f32_flops == other.f32_flops && chip.f64_flops == other.f64_flops &&
                chip.f32_lead == other.f32_lead && chip.f64_lead == other.f64_lead);
  }
}

TEST(Route, ADropInCallMovesOnlyIfItIsLong) {
  const Machine weak_host = with("sm_90", 132, {1, 1, 16});
  EXPECT_EQ(route_for(cube(Type::f64, 600), weak_host).site, Site::tiled);
  EXPECT_EQ(route_for(cube(Type::f64, 600, Caller::blas), weak_host).site, Site::cpu);
  EXPECT_EQ(route_for(cube(Type::f64, 700, Caller::blas), weak_host).site, Site::tiled);
}

TEST(Route, ACallIsSharedWithTheCpuOnlyOnRequest) {
  for (Index n = 1; n < 40'000; n += n / 3 + 1) {
    Workload call = cube(Type::f64, n);
    for (const Machine& machine : {with("sm_90", 132), with("sm_86", 82), with("sm_89", 24, laptop)}) {
      call.placement = Placement::automatic;
      ASSERT_NE(route_for(call, machine).site, Site::both);
      call.placement = Placement::both;
      const Route shared = route_for(call, machine);
      ASSERT_TRUE(shared.site == Site::both && shared.cpu_share > 0 && shared.cpu_share < 1);
    }
  }
}

TEST(Route, OtherGpusHelpOnlyIfNamed) {
  Workload call = cube(Type::f64, 32768);
  EXPECT_FALSE(route_for(call, with("sm_90", 132)).takes_helpers);
  call.names_helpers = true;
  EXPECT_TRUE(route_for(call, with("sm_90", 132)).takes_helpers);
}

TEST(Route, PinnedOperandsStayOnTheGpu) {
  for (const auto& [n, site] : {std::pair{8, Site::gpu}, {1024, Site::tiled}}) {
    Workload call = cube(Type::f64, n);
    call.has_pageable = false;
    call.has_pinned = true;
    EXPECT_EQ(route_for(call, with("sm_86", 82)).site, site);
  }
}

TEST(Route, CublasKeepsACallUnlessTheChipHasALead) {
  const auto site = [](Type type, Index n, std::string_view architecture) {
    return route_for(cube(type, n, Caller::cublas), with(architecture, 132)).site;
  };
  EXPECT_EQ(site(Type::f32, 1024, "sm_90"), Site::gpu);
  EXPECT_EQ(site(Type::f32, 768, "sm_90"), Site::cublas);
  EXPECT_EQ(site(Type::f64, 2048, "sm_90"), Site::cublas);
  EXPECT_EQ(site(Type::c64, 4096, "sm_90"), Site::gpu);
  EXPECT_EQ(site(Type::f32, 2048, "sm_80"), Site::gpu);
  EXPECT_EQ(site(Type::f32, 8192, "sm_89"), Site::cublas);
  EXPECT_EQ(site(Type::f64, 1024, "sm_89"), Site::gpu);
  EXPECT_EQ(site(Type::f64, 8192, "sm_999"), Site::cublas);
}

}  // namespace
}  // namespace heddle::detail
