// Every routine of the table against Netlib's reference BLAS, through each typed function of the C and rocBLAS faces.
// The solvers are judged by their backward errors.

#include <dlfcn.h>
#include <rocblas/rocblas.h>

#include "catalog/c_caller.hpp"
#include "catalog/random.hpp"
#include "catalog/reference.hpp"
#include "support/on_device.hpp"

namespace heddle::test {
namespace {

using namespace catalog;

enum class Face { c, rocblas, rocblas_64 };

class Netlib : public OnDevice {
 protected:
  // Returns the function's status.
  static int call_rocblas(const std::string& name, const DeviceOperands& operands_on_device) {
    void* function = dlsym(RTLD_DEFAULT, name.c_str());
    if (function == nullptr) return -1;
    rocblas_handle handle = nullptr;
    rocblas_create_handle(&handle);
    rocblas_set_pointer_mode(handle, static_cast<rocblas_pointer_mode>(operands_on_device.convention().pointer_mode));
    const int status = operands_on_device.words(handle).call<int>(function);
    rocblas_destroy_handle(handle);
    return status;
  }

  // `choice` picks the face, the form of batch and the pointer mode.
  void expect_right(Spec spec, int choice, Index batch) {
    ASSERT_NE(reference_, nullptr) << "Netlib's BLAS (Debian's libblas3) is not at " HEDDLE_NETLIB_BLAS;
    // The rocBLAS names serve the default device.
    const Face face = spec.entry->in_rocblas && device() == Device() ? static_cast<Face>(choice % 3) : Face::c;
    const Convention convention{static_cast<Convention::Batching>(choice / 3 % 3),
                                static_cast<PointerMode>(choice / 9 % 2), face == Face::rocblas ? 4 : 8,
                                face == Face::c ? 0 : 1};
    spec.batch = convention.batching == Convention::plain ? 1 : batch;
    const std::string name = (face == Face::c ? "heddle_" : "rocblas_") + name_of(spec, convention.batching) +
                             (face == Face::rocblas_64 ? "_64" : "");
    const Problem problem(spec);
    const DeviceOperands operands_on_device(problem, stream(), convention);
    const int status =
        face == Face::c ? CCaller(device()).start(spec, operands_on_device) : call_rocblas(name, operands_on_device);
    ASSERT_EQ(status, 0) << name << ' ' << problem.describe() << ": "
                         << (face == Face::c ? heddle_last_error() : heddle_rocblas_last_error());
    device().wait();
    const oracle::Verdict verdict = Reference(problem, reference_).judge(operands_on_device.download());
    ASSERT_TRUE(verdict.passed()) << name << " in pointer mode " << choice / 9 % 2 << " by " << last_kernel() << ", "
                                  << problem.describe() << ": " << verdict.complaint();
  }

  // Calls f(entry, variant, a seed of its own) for each routine of a level, on a few threads.
  template <class F>
  static void for_each_routine(int level, F f) {
    const auto all = routines_of(level);
#pragma omp parallel for schedule(dynamic)
    for (std::size_t at = 0; at < all.size(); ++at) f(*all[at].first, all[at].second, 1000 * at);
  }

  void expect_random_cases_right(int level, int count, Index least, Index limit) {
    for_each_routine(level, [&](const Entry& entry, Variant variant, std::uint64_t seed) {
      for (int round = 0; round < count; ++round) {
        // Few cases must still reach the plain form, which alone takes the fast kernels.
        const int choice = count < 18 ? round * 10 : round;
        expect_right(random_spec(entry, variant, seed + round, least, limit), choice, 1 + (round + round / 18) % 3);
      }
    });
  }

  void* reference_ = netlib();
};
HEDDLE_RUN_ON_EVERY_DEVICE(Netlib);
class LargeNetlib : public Netlib {};
HEDDLE_RUN_ON(LargeNetlib, "cpu", "cuda", "hip");

TEST_P(Netlib, SmallLevel1) { expect_random_cases_right(1, 36, 0, 300); }
TEST_P(Netlib, SmallLevel2) { expect_random_cases_right(2, 54, 0, 80); }
TEST_P(Netlib, SmallLevel3) { expect_random_cases_right(3, 54, 0, 80); }
TEST_P(Netlib, SmallSolvers) { expect_random_cases_right(solver_level, on_fibers() ? 4 : 18, 0, 150); }

TEST_P(Netlib, ASolversResultFailsIfOneElementIsOff) {
  for (const auto& [entry, variant] : routines_of(solver_level)) {
    const Spec spec = random_spec(*entry, variant, 1, 9, 10);
    const Problem problem(spec);
    const DeviceOperands operands_on_device(problem, stream(), {});
    ASSERT_EQ(CCaller(device()).run(spec, operands_on_device), HEDDLE_OK);
    for (std::size_t at = 0; at < problem.operands.size(); ++at) {
      const catalog::Operand& x = problem.operands[at];
      // The factors that gels leaves are not defined, and a unit diagonal is not stored.
      if (!x.is_written() || (entry->name == "gels" && x.parameter->name == "a")) continue;
      const bool is_lower = x.shape.form.structure != Structure::general && x.shape.form.triangle == Triangle::lower;
      const Index element = x.first + (is_lower ? x.shape.rows - 1 : (x.shape.cols - 1) * x.shape.ld);
      std::vector<oracle::Array> outputs = operands_on_device.download();
      const double error = x.parameter->is_indices() ? -1 : 0x1p-6;
      outputs[at].set(element, std::complex<double>(outputs[at].get(element)) + error);
      EXPECT_FALSE(Reference(problem, nullptr).judge(outputs).passed()) << variant.name << ' ' << x.parameter->name;
    }
  }
}

// The command judges by it where Netlib's is not installed.
TEST_P(Netlib, TheHostsBlasGivesTheSameVerdicts) {
  if (host_blas().path.empty()) GTEST_SKIP() << host_blas().description;
  reference_ = dlopen(host_blas().path.c_str(), RTLD_NOW);
  for (const int level : {1, 2, 3}) expect_random_cases_right(level, 12, 0, 24);
}

TEST_P(LargeNetlib, Level1) { expect_random_cases_right(1, on_fibers() ? 1 : 4, 140'000, 200'000); }
TEST_P(LargeNetlib, Level2) { expect_random_cases_right(2, on_gpu() ? 8 : 3 / (on_fibers() ? 3 : 1), 520, 900); }
TEST_P(LargeNetlib, Level3) {
  on_gpu() ? expect_random_cases_right(3, 4, 530, 700) : expect_random_cases_right(3, 3, 130, 230);
}
// The imaginary parts on C's diagonal are NaN.
TEST_P(LargeNetlib, Level3AddsToAHermitianDiagonal) {
  for_each_routine(3, [&](const Entry& entry, Variant variant, std::uint64_t seed) {
    if (entry.name != "herk" && entry.name != "her2k") return;
    for (int round = 0; round < (on_gpu() ? 12 : 2); ++round) {
      Spec spec = random_spec(entry, variant, seed + round, 1, on_gpu() ? 400 : 100);
      spec.beta = round % 3 == 0 ? 1 : -1;
      expect_right(spec, round % 2 * 9, 1);
    }
  });
}
TEST_P(LargeNetlib, Solvers) {
  if (on_fibers()) return expect_random_cases_right(solver_level, 1, 130, 170);
  on_gpu() ? expect_random_cases_right(solver_level, 3, 1100, 1700)
           : expect_random_cases_right(solver_level, 1, 260, 330);
}

TEST_P(LargeNetlib, BatchesPastTheLimitOfAGrid) {
  const std::array names{"axpy", "swap", "nrm2", "rotg", "gemv", "ger", "trsv", "gemm", "symm", "trsm", "gesv", "posv"};
  for (const int level : {1, 2, 3, solver_level}) {
    for_each_routine(level, [&](const Entry& entry, Variant variant, std::uint64_t seed) {
      if (variant.type != Type::f32 || std::ranges::count(names, entry.name) == 0) return;
      if ((entry.is_solver() && !on_gpu()) || (on_fibers() && entry.name != "swap" && entry.name != "gemm")) return;
      Spec spec = random_spec(entry, variant, seed, 2, 3);
      spec.alpha = 2;
      // By pointers and strided in device pointer mode, then strided in host mode.
      for (const auto& [choice, batch] : {std::pair{12, 65535}, {15, 65536}, {6, 65537}})
        expect_right(spec, choice, batch);
    });
  }
}

}  // namespace
}  // namespace heddle::test
