// Eigenvalues and the SVD for the drop-in LAPACK. scripts/netlib runs LAPACK's own testers of its drivers.

#include "plan/offload/spectrum.hpp"

#include <gtest/gtest.h>

#include "check/backend.hpp"
#include "core/fail.hpp"
#include "core/names.hpp"
#include "plan/devices.hpp"
#include "support/known_spectrum.hpp"

namespace heddle::detail {
namespace {

using test::KnownSpectrum;

constexpr std::array types{Type::f32, Type::f64, Type::c32, Type::c64};
constexpr std::array methods{Decomposition::eigen, Decomposition::singular};

double epsilon_of(Type type) { return real_type(type) == Type::f32 ? 0x1p-23 : 0x1p-52; }

class Spectra : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    try {
      gpu = std::make_unique<LocalTarget>(*gpu_behind(backend_named(GetParam())));
    } catch (const Error& error) {
      GTEST_SKIP() << error.what();
    }
  }

  std::unique_ptr<LocalTarget> gpu;
};
INSTANTIATE_TEST_SUITE_P(, Spectra, testing::Values("check", "cuda", "hip"),
                         [](const auto& each) { return each.param; });

// By Weyl's inequality, a value moves no further than the backward error.
TEST_P(Spectra, HaveTheKnownValues) {
  std::mt19937_64 random(1);
  const Index longest = GetParam() == "cuda" ? 300 : 40;
  for (std::uint64_t seed = 0; seed < 48; ++seed) {
    const Type type = types.at(seed / 2 % 4);
    const Decomposition::Method method = methods.at(seed / 8 % 2);
    const auto m = static_cast<Index>(seed < 16 ? 1 + seed % 3 : 1 + random() % longest);
    const Index n = method == Decomposition::eigen ? m : 1 + static_cast<Index>(random() % longest);
    SCOPED_TRACE(text(name_of(type), ' ', m, " by ", n, " with seed ", seed));
    const KnownSpectrum known(method, type, m, n, seed);
    const bool is_full = random() % 2 == 0;
    if (GetParam() == "hip" && method == Decomposition::singular) {
      EXPECT_THROW(Spectrum(*gpu, known.parts.a, is_full), Error);
      continue;
    }
    const Spectrum found(*gpu, known.parts.a, is_full);
    EXPECT_EQ(found.u().cols, is_full ? m : std::min(m, n));
    const double bound = static_cast<double>((std::max(m, n) + 8) * std::min(m, n)) * epsilon_of(type);
    for (Index k = 0; k < std::min(m, n); ++k) EXPECT_NEAR(found.value(k), known.values[k], bound);
  }
}

TEST_P(Spectra, RefuseAMatrixThatIsNotWellScaled) {
  for (const double value : {double{NAN}, double{INFINITY}, 0x1p600}) {
    KnownSpectrum known(Decomposition::eigen, Type::f64, 5, 5, 0);
    known.set(known.parts.a, 3, 1, value);
    EXPECT_THROW(Spectrum(*gpu, known.parts.a), Error) << value;
  }
}

TEST(SpectrumFaults, EachGivesAnErrorAndNeverAWrongResult) {
  auto& device = dynamic_cast<check::CheckBackend&>(*gpu_behind(backend_named("check")));
  LocalTarget gpu(device);
  KnownSpectrum known(Decomposition::singular, Type::c64, 6, 9, 0);
  for (const auto fault : {check::Fault::copy, check::Fault::launch, check::Fault::kernel}) {
    Index skip = 0;
    for (bool has_failed = true; has_failed; ++skip) {
      device.inject(fault, skip);
      try {
        EXPECT_NEAR(Spectrum(gpu, known.parts.a).value(5), 1, 102 * epsilon_of(Type::f64));
        has_failed = false;
      } catch (const Error& error) {
        EXPECT_TRUE(error.status() == Status::device_failure || fault == check::Fault::kernel) << error.what();
      }
    }
    device.inject(fault, -1);
    EXPECT_GT(skip, 3);
  }
}

TEST(SpectrumCheck, FindsOneWrongElementOfAnyPart) {
  std::uint64_t seed = 0;
  for (const Type type : types) {
    for (const Decomposition::Method method : methods) {
      const Index n = 60;
      KnownSpectrum known(method, type, method == Decomposition::eigen ? n : 75, n, ++seed);
      ASSERT_TRUE(is_decomposition(known.parts));
      for (const Operand& part : {known.parts.values, known.parts.u, known.parts.vt}) {
        if (part.empty()) continue;
        // The last vector of the SVD has the least effect on A.
        const auto [i, j] = std::pair(n - 1, part.cols - 1);
        const std::complex<long double> right = known.get(part, i, j);
        const double scale = part.cols == 1 ? n : 1;
        for (const double error : {64 * n * scale * epsilon_of(type), double{NAN}, double{INFINITY}}) {
          known.set(part, i, j, right + static_cast<long double>(error));
          EXPECT_FALSE(is_decomposition(known.parts)) << name_of(type) << ' ' << part.rows << ' ' << error;
        }
        known.set(part, i, j, right);
      }
    }
  }
}

TEST(SpectrumCheck, FindsValuesOutOfOrder) {
  KnownSpectrum known(Decomposition::eigen, Type::f64, 9, 9, 0);
  const HostDecomposition& parts = known.parts;
  std::swap(parts.values.at<double>(3), parts.values.at<double>(4));
  std::swap_ranges(&parts.u.at<double>(0, 3), &parts.u.at<double>(9, 3), &parts.u.at<double>(0, 4));
  EXPECT_FALSE(is_decomposition(parts));
}

}  // namespace
}  // namespace heddle::detail
