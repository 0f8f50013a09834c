// Products that take one operand from a PackedOperand.

#include "cuda/emulation/prepack.hpp"

#include "cuda/random_product.hpp"
#include "exact.hpp"
#include "gpu/executor.hpp"

namespace heddle::detail::gpu {
namespace {

class SimulatedPrepack : public testing::TestWithParam<Type> {
 protected:
  static constexpr Index k = 260;

  // The plain bits must come back with each packed format, on each side. With `oddity`, the guard refuses some
  // elements, and the repair reads the plain matrix. Without, nothing may read it.
  void expect_same_bits(double oddity, bool is_conjugated) {
    for (const int side : {0, 1}) {
      Matrices a(GetParam(), 35, k, 1, {.conjugated = is_conjugated, .pad = 1, .oddity = oddity}, 1);
      Matrices b(GetParam(), k, 21, 1, {.transposed = true, .conjugated = is_conjugated, .oddity = oddity}, 2);
      Matrices c(GetParam(), 35, 21, 1, {}, 3);
      const Matmul call{Math::automatic, constant(2), a.on_gpu(), b.on_gpu(), constant(-1), c.on_gpu()};
      std::map<PackedOperand::Format, Plan> plans;
      for (const Plan& plan : plans_for(call, gpu.target().chip)) plans[plan.packed_format] = plan;
      plans.erase(PackedOperand::none);
      EXPECT_EQ(plans.size(), real_type(GetParam()) == Type::f64 ? 2U : 1U);
      for (const auto& [format, plan] : plans) {
        SCOPED_TRACE(text(plan.name, " on side ", side));
        a.upload(), b.upload();
        PackedOperand packed{side == 0 ? call.a : call.b.transposed(), format};
        const BareGpu::Memory memory = pack(packed);
        const oracle::Array plain = result_of(call, plan, nullptr, c);
        const oracle::Array before = c.host().clone();
        EXPECT_NE(std::memcmp(plain.data(), before.data(), plain.bytes()), 0);
        if (oddity == 0) std::memset(packed.lines.data, 0, 20 * size_of(GetParam()));
        const oracle::Array reused = result_of(call, plan, &packed, c);
        EXPECT_EQ(std::memcmp(plain.data(), reused.data(), plain.bytes()), 0);
      }
    }
  }

  BareGpu::Memory pack(PackedOperand& packed) const {
    const std::vector poison(prepack(packed, gpu.target()), std::byte{0xff});
    BareGpu::Memory memory = BareGpu::copy_of(poison.data(), poison.size());
    packed.memory = memory.get();
    prepack(packed, gpu.target());
    return memory;
  }

  oracle::Array result_of(const Matmul& call, const Plan& plan, const PackedOperand* packed, Matrices& c) const {
    Target target = gpu.target();
    target.packed = packed;
    c.upload();
    run(call, plan, target);
    gpu.wait();
    return c.download();
  }

  BareGpu gpu = BareGpu::with_vendor(chip_model("sm_100"));
};
INSTANTIATE_TEST_SUITE_P(, SimulatedPrepack, blas_types, name_of_type);

TEST_P(SimulatedPrepack, GivesTheSameBitsWithoutReadingTheMatrix) { expect_same_bits(0, true); }
TEST_P(SimulatedPrepack, LeavesRefusedElementsToTheRepair) { expect_same_bits(INFINITY, false); }

TEST_P(SimulatedPrepack, IsNotUsedForAnAlphaThatMayBeZero) {
  const Matrices a(GetParam(), 35, k, 1, {.oddity = NAN}, 1);
  const Matrices b(GetParam(), k, 21, 1, {}, 2);
  Matrices c(GetParam(), 35, 21, 1, {}, 3);
  double alpha = 0;
  const Matmul call{Math::automatic, {.address = &alpha}, a.on_gpu(), b.on_gpu(), constant(1), c.on_gpu()};
  const std::vector<Plan> plans = plans_for(call, gpu.target().chip);
  const Plan plan = std::ranges::max(plans, {}, &Plan::packed_format);
  PackedOperand packed{call.a, plan.packed_format};
  const BareGpu::Memory memory = pack(packed);
  EXPECT_EQ(std::memcmp(result_of(call, plan, &packed, c).data(), c.host().data(), c.host().bytes()), 0);
  alpha = 1;
  std::memset(packed.memory, 0, prepack(packed, gpu.target()));
  const oracle::Array plain = result_of(call, plan, nullptr, c);
  EXPECT_EQ(std::memcmp(result_of(call, plan, &packed, c).data(), plain.data(), plain.bytes()), 0);
}

TEST(PackedFormat, IsThatOfLargeProducts) {
  const auto format = [](const char* chip, Type type, Math math) {
    return StreamExecutor(BareGpu(chip_model(chip), 1024).target())
        .packed_format(dense(nullptr, type, 8192, 8192), math);
  };
  for (const char* chip : {"sm_89", "sm_90"}) {
    EXPECT_EQ(format(chip, Type::f32, Math::automatic), PackedOperand::halves);
    EXPECT_EQ(format(chip, Type::c64, Math::automatic), PackedOperand::residues);
    EXPECT_EQ(format(chip, Type::f64, Math::ieee), PackedOperand::none);
    EXPECT_EQ(format(chip, Type::f16, Math::automatic), PackedOperand::none);
  }
}

}  // namespace
}  // namespace heddle::detail::gpu
