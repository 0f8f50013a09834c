// The ends of the number range, of an operand's memory, and of what the floating-point environment allows.

#include <sys/mman.h>
#include <unistd.h>

#include <cfenv>
#include <cmath>
#include <cstring>
#include <list>

#include "catalog/random.hpp"
#include "support/on_device.hpp"

namespace heddle::test {
namespace {

using namespace catalog;
using Exact = std::complex<long double>;

class Range : public OnDevice {
 protected:
  // From the least subnormal to near the largest number.
  template <class Real>
  static std::vector<Real> sizes() {
    using Limits = std::numeric_limits<Real>;
    return {Limits::denorm_min(),         1000 * Limits::denorm_min(), Limits::min(), std::sqrt(Limits::min()) / 3, 1,
            3 * std::sqrt(Limits::max()), Limits::max() / Real{1.2}};
  }

  // Whether `got` is within a few roundings, unless the exact value is out of range.
  template <class Real>
  static bool is_near(std::complex<Real> got, Exact exact) {
    using Limits = std::numeric_limits<Real>;
    return std::abs(exact) > Limits::max() ||
           std::abs(Exact(got) - exact) <= 4 * Limits::epsilon() * std::abs(exact) + 2.0L * Limits::denorm_min();
  }

  template <class T, class Real>
  void expect_quotients(T a_phase, T b_phase) {
    Buffer<T> memory(device(), 3, Memory::shared);
    T* x = memory.data();
    for (const Real a : sizes<Real>()) {
      for (const Real b : sizes<Real>()) {
        x[0] = b_phase * b;
        x[1] = x[2] = a_phase * a;
        const Exact exact = Exact(x[1]) / Exact(x[0]);
        trsv(handle(), triangular(Triangle::lower, matrix(x, 1, 1)), vector(x + 1, 1));
        trsm(handle(), Side::left, 1, triangular(Triangle::upper, matrix(x, 1, 1)), matrix(x + 2, 1, 1));
        stream().wait();
        EXPECT_TRUE(is_near<Real>(x[1], exact) && is_near<Real>(x[2], exact))
            << a << " / " << b << ": " << x[1] << x[2];
      }
    }
  }

  template <class T, class Real>
  void expect_rotations(T a_phase, T b_phase) {
    Buffer<T> memory(device(), 4, Memory::shared);
    T* x = memory.data();
    Real* c = reinterpret_cast<Real*>(x + 3);
    for (const PointerMode mode : {PointerMode::host, PointerMode::device}) {
      handle().set_pointer_mode(mode);
      for (const Real a_size : sizes<Real>()) {
        for (const Real b_size : sizes<Real>()) {
          const Exact a = x[0] = a_phase * a_size;
          const Exact b = x[1] = b_phase * b_size;
          rotg(handle(), x, x + 1, c, x + 2);
          stream().wait();
          const long double size = std::hypot(std::abs(a), std::abs(b));
          const Exact phase = a / std::abs(a);
          EXPECT_TRUE(is_near<Real>(*c, std::abs(a) / size) && is_near<Real>(x[2], phase * std::conj(b) / size) &&
                      is_near<Real>(x[0], phase * size))
              << a << b << " give " << *c << ' ' << x[2] << ' ' << x[0];
        }
      }
    }
  }

  template <class Real>
  void expect_positions() {
    using T = std::complex<Real>;
    const std::vector<Real> all = sizes<Real>();
    std::vector<T> values{{all[6], all[6] / 2}, {all[1], all[0]}, {all[6], all[6]}, {all[1], 0}, {all[6], 0}};
    const Buffer<T> x(device(), values.size());
    transfer(stream(), const_cast<T*>(x.data()), values.data(), x.bytes());
    Index largest = -1;
    Index least = -1;
    iamax(handle(), vector(x.data(), 5), &largest);
    iamin(handle(), vector(x.data(), 5), &least);
    EXPECT_EQ(std::pair(largest, least), std::pair(Index{2}, Index{3}));
  }
};
HEDDLE_RUN_ON_EVERY_DEVICE(Range);

TEST_P(Range, Solves) {
  expect_quotients<f32, f32>(1, -1);
  expect_quotients<f64, f64>(1, -1);
  expect_quotients<c32, f32>({1, 1}, {0.75, -1});
  expect_quotients<c64, f64>({1, -1}, {1, 1});
}

TEST_P(Range, Rotations) {
  expect_rotations<f32, f32>(1, 1);
  expect_rotations<f64, f64>(1, 1);
  expect_rotations<c32, f32>({1, 1}, {1, -0.75});
  expect_rotations<c64, f64>({1, 1}, {1, -0.75});
}

TEST_P(Range, ComplexPositions) {
  expect_positions<f32>();
  expect_positions<f64>();
}

// A copy of the elements that an operand spans, which starts or ends beside a page that cannot be touched.
class Fenced {
 public:
  Fenced(const catalog::Operand& x, bool at_the_end) {
    Index elements = 0;
    for (Index j = 0; j < x.shape.cols; ++j) {
      // A unit diagonal is not read, but lies within the array.
      ConstMatrix shape = x.shape;
      shape.form.diagonal = Diagonal::stored;
      for_stored_rows(shape, j, [&](Index /*i*/, Index /*j*/, Index at) { elements = std::max(elements, at + 1); });
    }
    const std::size_t bytes = elements * size_of(x.values.type());
    const std::size_t page = getpagesize();
    bytes_ = (bytes / page + 3) * page;
    pages_ = static_cast<std::byte*>(mmap(nullptr, bytes_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    mprotect(pages_ + page, bytes_ - 2 * page, PROT_READ | PROT_WRITE);
    data_ = at_the_end ? pages_ + bytes_ - page - bytes : pages_ + page;
    std::memcpy(data_, x.values.data() + x.first * size_of(x.values.type()), bytes);
  }
  Fenced(const Fenced&) = delete;
  Fenced& operator=(const Fenced&) = delete;
  ~Fenced() { munmap(pages_, bytes_); }

  [[nodiscard]] std::byte* data() const { return data_; }

 private:
  std::size_t bytes_;
  std::byte* pages_;
  std::byte* data_;
};

// Returns the flags that the call raised.
int run_fenced(const Problem& problem, bool at_the_end) {
  Arguments arguments = problem.spec.numbers;
  arguments.type = problem.spec.variant.type;
  std::list<Fenced> copies;
  for (const catalog::Operand& x : problem.operands) {
    std::byte* data = copies.emplace_back(x, at_the_end).data();
    if (x.parameter->kind == Kind::scalar) {
      arguments.*std::get<1>(x.parameter->member) = {data, x.values.type()};
    } else {
      arguments.*std::get<2>(x.parameter->member) = {data, x.values.type()};
    }
  }
  const Handle handle{Stream(Device::cpu())};
  std::feclearexcept(FE_ALL_EXCEPT);
  problem.spec.entry->routine->run(handle, arguments);
  return std::fetestexcept(FE_INVALID | FE_OVERFLOW | FE_DIVBYZERO);
}

TEST(Edges, NoRoutineReadsPastAnOperand) {
  for (const int level : {1, 2, 3, solver_level}) {
    for (const auto& [entry, variant] : routines_of(level)) {
      for (std::uint64_t seed = 0; seed < 60; ++seed) {
        const Problem problem(random_spec(*entry, variant, seed, 1, seed % 3 == 0 ? 40 : 12));
        EXPECT_EQ(run_fenced(problem, seed % 4 != 0) & FE_DIVBYZERO, 0) << problem.describe();
      }
    }
  }
}

Problem with_infs(Spec spec) {
  spec.signs = oracle::Signs::positive;
  spec.alpha = spec.beta = 2;
  Problem problem(spec);
  for (catalog::Operand& x : problem.operands) {
    for (Index at = 0; x.parameter->is_array() && at < x.values.size(); ++at)
      x.values.set(at, oracle::mix(spec.seed + at) % 50 == 0 ? INFINITY : 0.5);
  }
  return problem;
}

TEST(Edges, AnInfAmongPositiveNumbersRaisesNoFlag) {
  const std::array names{"gemm", "gemmt", "symm", "syrk", "syr2k", "trmm", "gemv", "gbmv",
                         "symv", "spmv",  "trmv", "ger",  "axpy",  "dot",  "nrm2"};
  for (const int level : {1, 2, 3}) {
    for (const auto& [entry, variant] : routines_of(level)) {
      if (is_complex(variant.type) || std::ranges::count(names, entry->name) == 0) continue;
      for (std::uint64_t seed = 0; seed < 30; ++seed) {
        const Problem problem = with_infs(random_spec(*entry, variant, seed, 1, 70));
        EXPECT_EQ(run_fenced(problem, true), 0) << problem.describe();
      }
    }
  }
}

TEST(Edges, EveryThreadTakesTheCallersRoundingAndGivesItsFlags) {
  constexpr Index n = 300;
  const Handle handle{Stream(Device::cpu())};
  std::vector<double> a(n * n);
  std::vector<double> c(n * n);
  for (Index i = 0; i < n; ++i) a[i * (n + 1)] = 1 + 0x1p-30;
  const auto square = [&] {
    gemm(handle, 1, matrix(a.data(), n, n), matrix(a.data(), n, n), 0, matrix(c.data(), n, n));
  };
  // Threads start in the mode of the moment, so each mode is tried both before and after the other.
  for (const int mode : {FE_UPWARD, FE_TONEAREST, FE_UPWARD}) {
    std::fesetround(mode);
    square();
    std::fesetround(FE_TONEAREST);
    for (Index i = 0; i < n; ++i) ASSERT_EQ(c[i * (n + 1)] > 1 + 0x1p-29, mode == FE_UPWARD) << i;
  }
  on_threads(2, [](int /*thread*/) { EXPECT_EQ(std::fegetround(), FE_TONEAREST); });

  std::vector<double> x(1 << 22, 1);
  x.back() = 1e300;
  std::feclearexcept(FE_ALL_EXCEPT);
  scal(handle, 1e10, vector(x.data(), std::ssize(x)));
  EXPECT_NE(std::fetestexcept(FE_OVERFLOW), 0);
}

}  // namespace
}  // namespace heddle::test
