// The calls of cuSOLVER, over a stand-in for it.

#include "cuda/vendor/cusolver.hpp"

#include <gtest/gtest.h>

#include "cpu/copy.hpp"
#include "plan/factor/steps.hpp"
#include "plan/offload/spectrum.hpp"
#include "support/known_spectrum.hpp"

namespace heddle::detail::gpu {
namespace {

const Target target{.chip = {.vendor = &chip_model("sm_90")}};

bool run(Decomposition step) {
  std::vector<std::byte> workspace(vendor::Decomposer(step, target).workspace_bytes());
  step.workspace = workspace.data();
  return vendor::Decomposer(step, target).run();
}

TEST(Cusolver, GetsEachArgumentInItsPlace) {
  for (const Type type : {Type::f32, Type::f64, Type::c32, Type::c64}) {
    for (const Index form : {0, 1, 2, 3}) {
      const bool is_eigen = form < 2;
      const Index m = is_eigen ? 7 : 10;
      test::KnownSpectrum known(is_eigen ? Decomposition::eigen : Decomposition::singular, type, m, 7, form);
      const Operand& a = known.parts.a;
      Decomposition step{known.parts.method, a, known.matrix(real_type(type), 7, 1)};
      step.a.data = known.matrix(type, m, 7).data;
      cpu::copy_stored(step.a, a);
      if (!is_eigen) {
        step.u = known.matrix(type, m, form == 2 ? 7 : m);
        step.v = known.matrix(type, 7, 7);
      }
      EXPECT_TRUE(run(step));
      EXPECT_TRUE(is_decomposition({step.method, a, step.values, is_eigen ? step.a.plain() : step.u, adjoint(step.v)}))
          << name_of(type) << ' ' << form;
    }
  }
}

TEST(Cusolver, SaysWhenItHasPerturbedTheMatrix) {
  const test::KnownSpectrum known(Decomposition::singular, Type::f64, 3, 3, 0);
  const auto& [method, a, values, u, v] = known.parts;
  std::fill_n(&a.at<double>(0, 1), 3, 0.0);
  EXPECT_FALSE(run({method, a, values, u, v}));
}

TEST(Cusolver, StaysUnusedWithTheVendorOff) { EXPECT_THROW(vendor::Decomposer({}, {}), Error); }

}  // namespace
}  // namespace heddle::detail::gpu
