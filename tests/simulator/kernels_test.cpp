// The portable family's kernels, run by the simulator and judged by the oracle.

#include <set>

#include "cuda/emulation/split_steps.hpp"
#include "cuda/families.hpp"
#include "cuda/random_product.hpp"
#include "exact.hpp"
#include "support/product.hpp"
#include "support/structures.hpp"
#include "tensor_core.hpp"

namespace heddle::detail::gpu {
namespace {

namespace simt = test::simt;
using test::Filler;
using test::Number;

const ChipModel& a100 = chip_model("sm_80");

class SimulatedPlans : public testing::TestWithParam<Type> {};
INSTANTIATE_TEST_SUITE_P(, SimulatedPlans,
                         testing::Values(Type::f16, Type::bf16, Type::f32, Type::f64, Type::c32, Type::c64, Type::i8,
                                         Type::i32),
                         name_of_type);

TEST_P(SimulatedPlans, AreRightOnRandomProducts) {
  const BareGpu gpu(a100);
  const Math math = GetParam() == Type::f32 ? Math::tf32 : Math::automatic;
  const auto kind_of = [](const Plan& plan) { return std::tuple(plan.name, plan.tile.rows, plan.tile.cols); };
  std::set<decltype(kind_of({}))> seen;
  // --gtest_random_seed draws other products.
  const std::uint64_t first = 4 * GTEST_FLAG_GET(random_seed);
  for (std::uint64_t seed = first; seed < first + 4 && !HasFailure(); ++seed) {
    SCOPED_TRACE(text("seed ", seed));
    // Each kernel runs once with a split-k, and once for part of C.
    std::set<std::pair<std::string_view, bool>> ways;
    const auto is_skipped = [&](const Plan& plan) {
      const bool is_usual = plan.split_k == 1 && !plan.is_partial();
      return plan.name == "cuda.small" || (!is_usual && !ways.emplace(plan.name, plan.is_partial()).second);
    };
    const auto plain = seed == 0 ? std::optional(Plain{144, 48, 272, 2}) : std::nullopt;
    RandomProduct product(GetParam(), math, seed, plain, {150, 320, 700});
    for (const Plan& plan : product.expect_plans_right(gpu, is_skipped)) seen.insert(kind_of(plan));
  }
  const Operand large = dense(nullptr, GetParam(), 4096, 4096);
  for (const Plan& plan : plans_for({math, {}, large, large, {}, large}, gpu.target().chip))
    EXPECT_TRUE(first > 0 || seen.contains(kind_of(plan))) << plan.name << " was never run";
}

// A column-major matrix in the simulated GPU's memory.
struct Dense {
  Dense(Type type, Index height, Index width, const Filler& filler) : values(type, height * width), rows(height) {
    for (Index e = 0; e < values.size(); ++e) values.set(e, filler(e % rows, e / rows));
  }

  Operand operand() { return dense(values.data(), values.type(), rows, values.size() / rows); }
  [[nodiscard]] ConstMatrix view() const { return {values.data(), values.type(), rows, values.size() / rows, rows}; }
  [[nodiscard]] oracle::Exact at(Index i, Index j) const { return values.get(i + j * rows); }

  oracle::Array values;
  Index rows;
};

// C is a block of a triangle. Its second square has no element, though a tile there reaches the triangle beyond C's
// edge.
TEST(SimulatedSplit, WithNoRefusalEverySquareIsAccepted) {
  Dense a(Type::f32, 300, 256, test::dense_values(1));
  Dense b(Type::f32, 256, 100, test::dense_values(2));
  Dense c(Type::f32, 300, 100, test::dense_values(3));
  Matmul call{Math::automatic, constant(1), a.operand(), b.operand(), {}, c.operand()};
  call.c.band.below = 150;
  static std::vector<int> flags;
  const auto read_flags = [](const Matmul& /*product*/, const SplitJob& job, const Plan& /*plan*/,
                             const Target& /*target*/) {
    const Refusals& found = job.refusals;
    flags = {static_cast<int>(*found.any), found.accepted.at(0, 0), found.accepted.at(256, 0)};
  };
  run_split(call, {}, BareGpu(a100).target(), read_flags, [](const Matmul&, const Refusals&, const Target&) {});
  EXPECT_EQ(flags, std::vector({0, 1, 1}));
}

class SimulatedEmulation : public testing::TestWithParam<Type> {
 protected:
  // A times B transposed, by the type's emulation in its smallest tiles. The result is judged.
  static Dense product_of(Dense& a, Dense& b, const BareGpu& gpu = BareGpu(a100),
                          std::string_view kernel = emulation()) {
    Dense c(GetParam(), a.rows, b.rows, [](Index /*i*/, Index /*j*/) { return Number(NAN, NAN); });
    const Matmul call{Math::automatic, constant(1), a.operand(), b.operand().transposed(), {}, c.operand()};
    std::vector<Plan> plans;
    portable_family.add_plans({call, gpu.target().chip}, plans);
    std::erase_if(plans,
                  [&](const Plan& plan) { return plan.name != kernel || plan.split_k > 1 || plan.is_partial(); });
    run(call, plans.at(plans.size() - 1), gpu.target());
    const oracle::Verdict verdict = oracle::check_gemm(1, a.view(), transposed(b.view()), 0, c.view(), c.view());
    EXPECT_TRUE(verdict.passed()) << verdict.complaint();
    return c;
  }

  static Dense matrix(Index rows, Index cols, const Filler& filler) { return {GetParam(), rows, cols, filler}; }
  static bool is_single() { return real_type(GetParam()) == Type::f32; }
  static std::string_view emulation() { return is_single() ? "sm80.split" : "sm80.modular"; }
  // The least k that the emulation takes, where its bound has the least room.
  static Index least_k() { return is_single() ? 128 / (is_complex(GetParam()) ? 2 : 1) : 256; }

  static std::vector<simt::TensorCore> generations() {
    if (!is_single()) return {simt::ampere_and_ada};
    return {simt::hopper_and_blackwell, simt::ampere_and_ada};
  }
};
INSTANTIATE_TEST_SUITE_P(, SimulatedEmulation, testing::Values(Type::f32, Type::c32, Type::f64, Type::c64),
                         name_of_type);

// The guards judge each element by its two lines alone, so one product holds every pair.
TEST_P(SimulatedEmulation, EveryPairOfStructures) {
  constexpr Index lines = 5 * test::structure_kinds;
  constexpr Index k = 270;
  const auto mixture = [](std::uint64_t seed) {
    std::array<Filler, lines> each;
    for (int line = 0; line < lines; ++line)
      each.at(line) = test::structure_of(line % test::structure_kinds, k, seed + line).lines;
    return matrix(lines, k, [&](Index i, Index l) { return each[i](i, l); });
  };
  Dense a = mixture(0);
  Dense b = mixture(lines);
  for (const simt::TensorCore generation : generations()) {
    simt::tensor_core = generation;
    product_of(a, b);
  }
}

TEST_P(SimulatedEmulation, HostileValues) {
  const Filler dense = test::dense_values(1);
  const double tiny = is_single() ? 0x1p-140 : 0x1p-1060;
  const double huge = is_single() ? 0x1p58 : 0x1p500;
  const Filler hostile = [&](Index i, Index l) -> Number {
    const Number x = dense(i, l);
    const bool is_chosen = l == i;
    switch (i % 10) {
      case 0: return std::abs(x) + Number(1, 1);  // Truncation errors all have one sign.
      case 1: return x * std::exp2(-static_cast<double>(l) / 4);
      case 2: return x * std::exp2(static_cast<double>(l - least_k()) / 4);
      case 3: return is_chosen ? x * 0x1p30 : x;
      case 4: return l % 8 == 0 ? 1.0 + x / 64.0 : 0x1.fcp-13 + x * 0x1p-22;  // Products lie just under the guard bit.
      case 5: return x * tiny;
      case 6: return x * huge;
      case 7: return is_chosen ? INFINITY : x;
      case 8: return is_chosen ? NAN : x;
      default: return x;
    }
  };
  Dense a = matrix(100, least_k(), hostile);
  Dense b = matrix(90, least_k(), [&](Index j, Index l) { return hostile(j + 10, l); });
  for (const simt::TensorCore generation : generations()) {
    simt::tensor_core = generation;
    product_of(a, b);
  }
}

// Without this, a guard that refused everything would pass the other tests.
TEST_P(SimulatedEmulation, TakesDenseDataAndKeepsItsSymmetries) {
  constexpr Index n = 70;
  constexpr Index period = 67;
  const Filler dense = test::dense_values(2);
  Dense x = matrix(n, 300, [&](Index i, Index l) { return dense(i % period, l); });
  const Dense plain = product_of(x, x, BareGpu(a100), is_single() ? "sm80.fma" : "sm80.mma");
  for (const simt::TensorCore generation : generations()) {
    simt::tensor_core = generation;
    const Dense c = product_of(x, x);
    Index differing = 0;
    for (Index e = 0; e < n * n; ++e) {
      const Index i = e % n;
      const Index j = e / n;
      differing += c.at(i, j) != plain.at(i, j) ? 1 : 0;
      ASSERT_EQ(c.at(i, j), c.at(i % period, j % period));
      ASSERT_TRUE(is_complex(GetParam()) || c.at(i, j) == c.at(j, i)) << "at " << i << ", " << j;
    }
    EXPECT_GT(differing, n * n / 2);
  }
}

// The first square of C has only dense lines, so norms settle the modular guard there. The second has a refusal.
TEST_P(SimulatedEmulation, ARefusalInOneSquareLeavesTheOtherAlone) {
  constexpr Index rows = 260;
  const Filler dense = test::dense_values(5);
  Dense b = matrix(9, least_k(), test::dense_values(6));
  Dense usual = matrix(rows, least_k(), dense);
  Dense selecting =
      matrix(rows, least_k(), [&](Index i, Index l) { return i < rows - 1 ? dense(i, l) : Number(l == 7 ? 1 : 0); });
  const Dense expected = product_of(usual, b);
  const Dense c = product_of(selecting, b);
  for (Index j = 0; j < 9; ++j) {
    for (Index i = 0; i < rows; ++i)
      ASSERT_EQ(c.at(i, j), i < rows - 1 ? expected.at(i, j) : b.at(j, 7)) << i << ", " << j;
  }
}

// With the first k, each warp packs several runs of a line. With the second, several blocks share it.
TEST_P(SimulatedEmulation, PackingSeesEveryRunOfALongLine) {
  if (!is_single()) GTEST_SKIP() << "one block packs all of a line's residues";
  for (const Index k : {2100, 8300}) {
    const Filler dense = test::dense_values(5);
    // Rows 0 to 3 have a large value in one run each, row 4 selects, and row 5 has small integers and one third.
    Dense a = matrix(10, k, [&](Index i, Index l) {
      if (i < 4) return dense(i, l) * (l == i * (k - 1) / 3 ? 0x1p10 : 1);
      if (i == 4) return Number(l == k - 70 ? 1 : 0);
      return i == 5 ? Number(l == k / 2 ? 1.0 / 3 : 1) : dense(i, l);
    });
    Dense b = matrix(3, k, test::dense_values(6));
    const Dense c = product_of(a, b);
    const oracle::Verdict verdict = oracle::check_gemm(1, a.view(), transposed(b.view()), 0, c.view(), c.view());
    EXPECT_TRUE(verdict.passed()) << verdict.complaint();
    EXPECT_LT(verdict.error(), 16 * 0x1p-24) << k;
    for (Index j = 0; j < 3; ++j) EXPECT_EQ(c.at(4, j), b.at(j, k - 70)) << k;
  }
}

// With terms of one sign, truncation in the tensor cores would grow with k but for the runs. docs/accuracy.md has the
// sum.
TEST_P(SimulatedEmulation, TruncationDoesNotBuildUp) {
  if (!is_single()) GTEST_SKIP() << "byte products are exact";
  const Index k = 8 * least_k();
  const Filler positive = [](Index i, Index l) { return Number(1 + test::unit(i, l, 1), 1 + test::unit(i, l, 2)); };
  Dense a = matrix(8, k, positive);
  Dense b = matrix(8, k, [&](Index j, Index l) { return positive(j + 8, l); });
  const Dense c = product_of(a, b);
  const double roundings = (12 + 45 + 1024.0 / 32 + 3) * 0x1p-24;
  EXPECT_LT(oracle::check_gemm(1, a.view(), transposed(b.view()), 0, c.view(), c.view()).error(), roundings);
}

// The usual error gives LU five times the backward error of plain arithmetic. This one is mostly that of
// rounding the result. It must fit in the least workspace too.
TEST_P(SimulatedEmulation, ASolversProductsAreFiner) {
  if (is_single()) GTEST_SKIP() << "the split has one form";
  constexpr Index k = 641;
  Dense a = matrix(20, k, test::dense_values(3));
  Dense b = matrix(20, k, test::dense_values(4));
  const auto roundings_on = [&](const BareGpu& gpu) {
    const Dense c = product_of(a, b, gpu);
    return oracle::check_gemm(1, a.view(), transposed(b.view()), 0, c.view(), c.view()).error() / 0x1p-53;
  };
  BareGpu gpu(a100, min_workspace({&a100}, GetParam(), k));
  EXPECT_GT(roundings_on(gpu), 2);
  gpu.begin_solver();
  EXPECT_LT(roundings_on(gpu), 1);
}

// In one chain, every term but the first would be lost. The guards refuse such lines, so this reaches the repair too.
TEST_P(SimulatedEmulation, SumsInRunsKeepTheSmallTermsThatFollowALargeOne) {
  constexpr Index k = 640;
  const double unit = is_single() ? 0x1p-24 : 0x1p-53;
  Dense a = matrix(3, k, [&](Index /*i*/, Index l) { return Number(l == 0 ? 1 : unit / 8); });
  Dense b = matrix(3, k, [](Index /*j*/, Index /*l*/) { return Number(1); });
  BareGpu gpu(a100);
  gpu.sum_in_runs();
  for (const std::string_view kernel : {emulation(), std::string_view("sm80.runs")})
    EXPECT_NEAR(static_cast<double>((product_of(a, b, gpu, kernel).at(2, 2).real() - 1) / unit), (k - 1) / 8.0,
                64 / 8.0);
}

TEST_P(SimulatedEmulation, PlansInRunsAreRight) {
  BareGpu gpu(a100);
  gpu.sum_in_runs();
  const auto is_skipped = [](const Plan& plan) { return plan.name != "sm80.runs"; };
  EXPECT_FALSE(
      RandomProduct(GetParam(), Math::automatic, 0, Plain{80, 48, 272, 2}).expect_plans_right(gpu, is_skipped).empty());
}

TEST_P(SimulatedEmulation, TheLeastWorkspaceOnTheSmallestChipGivesTheSameBits) {
  Dense a = matrix(400, least_k(), test::dense_values(3));
  Dense b = matrix(8, least_k(), test::dense_values(4));
  const ChipModel& ada = chip_model("sm_89");
  const Dense whole = product_of(a, b);
  // The first size that is enough has room for only 256 rows.
  for (Index bytes = 1 << 16; bytes <= min_workspace({&ada}, GetParam(), least_k()); bytes += bytes / 8) {
    try {
      const Dense in_blocks = product_of(a, b, BareGpu(ada, bytes));
      EXPECT_EQ(std::memcmp(in_blocks.values.data(), whole.values.data(), whole.values.bytes()), 0);
      return;
    } catch (const Error& error) {
      ASSERT_EQ(error.status(), Status::out_of_memory);
    }
  }
  FAIL() << "min_workspace is not enough";
}

}  // namespace
}  // namespace heddle::detail::gpu
