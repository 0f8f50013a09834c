// The vendor's family, over a stand-in for cuBLAS.

#include <cstdlib>

#include "cuda/random_product.hpp"
#include "exact.hpp"
#include "gpu/vendor/routines.hpp"
#include "kernels/number.hpp"
#include "plan/factor/steps.hpp"

extern "C" void fake_cublas_refuse_updates(bool refuses);

namespace heddle::detail::gpu {
namespace {

const ChipModel& b200 = chip_model("sm_100");

class SimulatedVendor : public testing::TestWithParam<Type> {
 protected:
  BareGpu gpu = BareGpu::with_vendor(b200);
};
INSTANTIATE_TEST_SUITE_P(, SimulatedVendor, blas_types, name_of_type);

TEST(VendorPlans, AreRightOnRandomProducts) {
  const BareGpu gpu = BareGpu::with_vendor(b200);
  for (const Type type : {Type::f16, Type::bf16, Type::f32, Type::f64, Type::c32, Type::c64, Type::i8}) {
    const std::size_t kinds = real_type(type) == Type::f64 ? 2 : 1;
    std::map<std::string_view, int> runs;
    const auto is_skipped = [&](const Plan& plan) {
      return !plan.name.starts_with("cublas") || runs[plan.name]++ >= 3;
    };
    for (std::uint64_t seed = 0; seed < 60 && !HasFailure(); ++seed) {
      SCOPED_TRACE(text(name_of(type), " with seed ", seed));
      RandomProduct(type, Math::automatic, seed, {}, {140, 400, 500}).expect_plans_right(gpu, is_skipped);
    }
    EXPECT_EQ(runs.size(), kinds) << name_of(type);
  }
}

// From 256 on, bf16 has only even numbers. 256.75 + 0.75 then rounds up to 258, but down if each step is rounded.
TEST(VendorPlans, RoundASixteenBitResultOnce) {
  const BareGpu gpu = BareGpu::with_vendor(b200);
  for (const auto& [type, even] : {std::pair(Type::bf16, 256.0), std::pair(Type::f16, 2048.0)}) {
    oracle::Array values(type, 8);
    for (const auto& [at, value] : {std::pair(0, even), {1, 1.0}, {2, 1.0}, {3, 0.75}, {4, 0.75}})
      values.set(at, value);
    const Operand all = dense(values.data(), type, 8, 1);
    const auto part = [&](Index first, Index rows, Index cols) {
      return dense(all.block(first, 0, 1, 1).data, type, rows, cols);
    };
    vendor::launch({Math::automatic, constant(1), part(0, 1, 2), part(2, 2, 1), constant(1), part(4, 1, 1)}, {},
                   gpu.target());
    EXPECT_EQ(values.get(4).real(), even + 2) << name_of(type);
  }
}

TEST_P(SimulatedVendor, UpdatesATriangle) {
  int taken = 0;
  for (std::uint64_t seed = 0; seed < 64; ++seed) {
    ExactOperands draw(GetParam(), seed);
    const Structure structure = draw.mirror();
    const bool hermitian = structure == Structure::hermitian;
    const Operand a = draw.in_any_form(9, 5);
    const Operand b = draw.in_any_form(9, 5);
    const Operand c = draw.matrix(9, 9, draw.triangle(), structure);
    const auto mirror = [&](const Operand& x) { return x.transposed().conjugated_if(hermitian); };
    const Coefficient beta = hermitian ? constant(2) : draw.scalar();
    const Matmul gram{Math::automatic, constant(3), a, mirror(a), beta, c};
    if (vendor::can_express(gram)) {
      EXPECT_TRUE(draw.agrees({gram}, [&] { vendor::launch(gram, {}, gpu.target()); })) << "seed " << seed;
    }
    const Coefficient alpha{.re = 2, .im = is_complex(GetParam()) ? 1.0 : 0.0};
    const Matmul first{Math::automatic, alpha, a, mirror(b), beta, c};
    const Matmul second{Math::automatic, hermitian ? alpha.conjugated() : alpha, b, mirror(a), constant(1), c};
    if (!vendor::can_express_rank2k(first)) continue;
    ++taken;
    EXPECT_TRUE(draw.agrees({first, second}, [&] { vendor::launch_rank2k(first, gpu.target()); })) << "seed " << seed;
  }
  EXPECT_GE(taken, 4);
}

TEST(VendorPlans, IgnoreTheImaginaryPartsOnAHermitianDiagonal) {
  const BareGpu gpu = BareGpu::with_vendor(b200);
  const double zero = 0;
  for (const Type type : {Type::c32, Type::c64}) {
    for (std::uint64_t seed = 0; seed < 8; ++seed) {
      SCOPED_TRACE(text(name_of(type), " with seed ", seed));
      ExactOperands draw(type, seed);
      const Coefficient on_device{draw.matrix(1, 1).data, real_type(type)};
      const Operand a = draw.matrix(9, 5);
      const Operand b = draw.matrix(9, 5);
      const Operand c = draw.matrix(9, 9, draw.triangle(), Structure::hermitian);
      const auto expect_agrees = [&](const std::vector<Step>& steps, double unread) {
        with_blas_type(real_type(type), [&]<class T>(T) {
          for (Index i = 0; i < c.rows; ++i) static_cast<T*>(c.block(i, i, 1, 1).data)[1] = T(unread);
        });
        const auto& first = std::get<Matmul>(steps[0]);
        EXPECT_TRUE(draw.agrees(steps, [&] {
          steps.size() == 1 ? vendor::launch(first, {}, gpu.target()) : vendor::launch_rank2k(first, gpu.target());
        }));
      };
      const Coefficient beta = std::array{constant(1), constant(-2), on_device}.at(seed % 3);
      expect_agrees({Matmul{Math::automatic, constant(3), a, adjoint(a), beta, c}}, NAN);
      expect_agrees({Matmul{Math::automatic, constant(2), a, adjoint(b), beta, c},
                     Matmul{Math::automatic, constant(2), b, adjoint(a), constant(1), c}},
                    INFINITY);
      // With an alpha of 0 and a beta of 1, BLAS leaves even those parts as they are.
      expect_agrees({Matmul{Math::automatic, {&zero, real_type(type)}, a, adjoint(a), constant(1), c}}, 5);
    }
  }
}

// The kernels that then run write nothing either.
TEST(VendorPlans, ADeclinedUpdateByAnAlphaOfZeroLeavesAHermitianDiagonalAlone) {
  const BareGpu gpu = BareGpu::with_vendor(b200);
  const c64 zero;
  ExactOperands draw(Type::c64, 1);
  const Operand a = draw.matrix(9, 5);
  const Operand b = draw.matrix(9, 5);
  const Operand c = draw.matrix(9, 9, draw.triangle(), Structure::hermitian);
  for (Index i = 0; i < c.rows; ++i) c.at<c64>(i, i).imag(5);
  const Matmul call{Math::automatic, {&zero, Type::c64}, a, adjoint(b), constant(1), c};
  fake_cublas_refuse_updates(true);
  EXPECT_TRUE(draw.agrees({}, [&] { EXPECT_THROW(vendor::launch_rank2k(call, gpu.target()), vendor::Declined); }));
  fake_cublas_refuse_updates(false);
}

TEST_P(SimulatedVendor, ReadsScalarsOnTheDeviceWhenTheCallRuns) {
  ExactOperands draw(GetParam(), 1);
  const Operand scalars = draw.matrix(2, 1);
  const Coefficient first{scalars.data, GetParam()};
  const Coefficient second{scalars.block(1, 0, 1, 1).data, GetParam()};
  Matmul call{Math::automatic, {}, draw.matrix(7, 5), draw.matrix(5, 6), {}, draw.matrix(7, 6)};
  for (const auto& [alpha, beta] :
       {std::pair(first, second), {first.gate(-1), constant(1)}, {constant(2), second.conjugated()}}) {
    call.alpha = alpha;
    call.beta = beta;
    EXPECT_TRUE(draw.agrees({call}, [&] { vendor::launch(call, {}, gpu.target()); }));
  }
}

TEST_P(SimulatedVendor, AnAlphaOfZeroOnTheDeviceIgnoresNanInA) {
  const double zeros[2] = {};
  for (const double beta : {0, 1, 2}) {
    ExactOperands draw(GetParam(), 3);
    const Operand nans = draw.matrix(7, 5, {.below = -9}).plain();
    Matmul call{Math::automatic, {zeros, GetParam()}, nans, nans.transposed(), constant(beta), draw.matrix(7, 7)};
    EXPECT_TRUE(draw.agrees({call}, [&] { vendor::launch(call, {}, gpu.target()); }));
    call.c = draw.matrix(7, 7, draw.triangle(), Structure::symmetric);
    EXPECT_TRUE(draw.agrees({call}, [&] { vendor::launch(call, {}, gpu.target()); }));
  }
}

TEST_P(SimulatedVendor, WithNoRoomForItsWorkspaceItDeclinesBeforeWriting) {
  const BareGpu tight(b200, Index{1} << 20, &b200);
  ExactOperands draw(GetParam(), 2);
  const Matmul call{Math::automatic,     constant(1), draw.matrix(7, 600),
                    draw.matrix(600, 6), constant(2), draw.matrix(7, 6)};
  EXPECT_TRUE(draw.agrees({}, [&] { EXPECT_THROW(vendor::launch(call, {}, tight.target()), vendor::Declined); }));
}

TEST(VendorPlans, LeaveOutTypesThatNvidiasSwitchesWouldChange) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto look = [] {
    setenv("NVIDIA_TF32_OVERRIDE", "1", 1);  // NOLINT(concurrency-mt-unsafe): no other thread has started.
    for (const auto& [type, math] : {std::pair(Type::f32, Math::automatic),
                                     {Type::c32, Math::ieee},
                                     {Type::f32, Math::tf32},
                                     {Type::f64, Math::ieee}}) {
      const Operand x = dense(nullptr, type, 4096, 4096);
      std::fputs(vendor::can_express({math, constant(1), x, x, {}, x}) ? "y" : "n", stderr);
    }
    std::_Exit(0);
  };
  EXPECT_EXIT(look(), testing::ExitedWithCode(0), "nnyy");
}

}  // namespace
}  // namespace heddle::detail::gpu
