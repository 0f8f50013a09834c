// The solvers on hard matrices, in every layout, from threads, and when they are misused. tests/faces has random cases.

#include "oracle/solvers.hpp"

#include <pthread.h>

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <map>

#include "support/product.hpp"
#include "support/solver_operands.hpp"

namespace heddle::test {
namespace {

HEDDLE_SUITE(Solvers);
HEDDLE_LARGE_SUITE(HardMatrices);
HEDDLE_SUITE_ON(StagedSolvers, "check");

testing::AssertionResult passed(const oracle::Verdict& verdict) {
  return verdict.passed() ? testing::AssertionSuccess() : testing::AssertionFailure() << verdict.complaint();
}

Number random_at(Index i, Index j) { return {2 * unit(i, j, 1) - 1, 2 * unit(i, j, 2) - 1}; }

// Each is Hermitian, and positive definite at the type's precision.
std::map<std::string, Filler> hard_matrices(Type type, Index n) {
  const auto size = static_cast<double>(n);
  const auto definite = [=](Index i, Index j) {
    if (i == j) return Number(3 * std::sqrt(size));
    return i > j ? random_at(i, j) : std::conj(random_at(j, i));
  };
  const auto grade = [=](Index i) { return std::exp2((is_single(type) ? -30 : -200) * unit(i, 0, 3)); };
  const auto with_shift = [=](double shift, auto f) {
    return [=](Index i, Index j) { return f(static_cast<double>(i), static_cast<double>(j)) + (i == j ? shift : 0); };
  };
  const double least_shift = 4 * size * roundoff_of(type);
  return {{"random", definite},
          {"graded", [=](Index i, Index j) { return definite(i, j) * grade(i) * grade(j); }},
          {"Hilbert", with_shift(least_shift, [](double i, double j) { return 1 / (i + j + 1); })},
          {"Gaussian kernel", with_shift(16 * least_shift, [=](double i, double j) {
             return std::exp(-std::pow(40 * (i - j) / size, 2));
           })}};
}

// Factors and solves in all three ways. Each bit of `form` stores one operand by rows, or picks the triangle.
void expect_stable(const Handle& handle, Type type, Index n, const Filler& filler, int form) {
  const Stream stream = handle.stream();
  GuardedMatrix a(stream, type, n, n, {form % 2 == 0 ? 'N' : 'T', 3, 1});
  GuardedMatrix b(stream, type, n, 5, {form / 2 % 2 == 0 ? 'N' : 'T'});
  GuardedVector tau(stream, type, n, form % 3 == 0 ? -2 : 1);
  DeviceIndices pivots(stream, n);
  DeviceIndices info(stream);
  a.fill(filler);
  b.randomise(n);

  gesv(handle, a.on_device(), pivots, b.on_device(), info);
  EXPECT_EQ(info.value(), 0);
  EXPECT_TRUE(passed(oracle::check_getrf(a.initial(), a.result(), pivots.values())));
  EXPECT_TRUE(passed(oracle::check_getrs(Operation::none, a.result(), pivots.values(), b.initial(), b.result())));

  a.upload();
  b.upload();
  const Triangle triangle = form / 4 % 2 == 0 ? Triangle::lower : Triangle::upper;
  posv(handle, hermitian(triangle, a.on_device()), b.on_device(), info);
  EXPECT_EQ(info.value(), 0);
  EXPECT_TRUE(passed(oracle::check_potrf(hermitian(triangle, a.initial()), hermitian(triangle, a.result()))));
  EXPECT_TRUE(passed(oracle::check_potrs(hermitian(triangle, a.result()), b.initial(), b.result())));

  a.upload();
  b.upload();
  geqrf(handle, a.on_device(), tau.on_device());
  ormqr(handle, Side::left, Operation::transpose, a.on_device(), tau.on_device(), b.on_device());
  EXPECT_TRUE(passed(oracle::check_geqrf(a.initial(), a.result(), tau.result())));
  EXPECT_TRUE(
      passed(oracle::check_ormqr(Side::left, Operation::transpose, a.result(), tau.result(), b.initial(), b.result())));
}

TEST_P(HardMatrices, AreFactoredAndSolvedStably) {
  const Index n = on_gpu() ? 2200 : 170 / (on_fibers() ? 2 : 1);
  for (const Type type : solver_types) {
    for (const auto& [name, filler] : hard_matrices(type, n)) {
      SCOPED_TRACE(name + " in " + std::string(name_of(type)));
      expect_stable(handle(), type, n, filler, 2);
    }
  }
}

TEST_P(Solvers, TakeRowMajorOperands) {
  for (const Type type : {Type::f32, Type::c64}) {
    for (int form = 0; form < 8; ++form) {
      SCOPED_TRACE(form);
      expect_stable(handle(), type, 75, hard_matrices(type, 75).at("random"), form);
    }
  }
}

TEST_P(Solvers, TakeColumnsLongerThanOneSum) {
  GuardedMatrix a(stream(), Type::f64, 70'000, 35);
  GuardedMatrix b(stream(), Type::f64, 70'000, 1);
  DeviceIndices info(stream());
  a.randomise(1);
  b.randomise(2);
  gels(handle(), Operation::none, a.on_device(), b.on_device(), info);
  EXPECT_TRUE(passed(oracle::check_gels(Operation::none, a.initial(), b.initial(), b.result())));
}

TEST_P(Solvers, ManyThreadsGetTheBitsOfOne) {
  const auto factors = [](const Handle& own) {
    GuardedMatrix a(own.stream(), Type::f64, 600, 90);
    GuardedVector tau(own.stream(), Type::f64, 90);
    a.randomise(1);
    geqrf(own, a.on_device(), tau.on_device());
    return a.bytes();
  };
  std::vector<std::vector<std::byte>> results(6);
  on_threads(6, [&](int thread) { results[thread] = factors(thread < 3 ? handle() : Handle(Stream(device()))); });
  EXPECT_EQ(std::ranges::count(results, results.front()), 6);
}

TEST_P(Solvers, FollowTheCopyThatFillsTheirMatrix) {
  constexpr Index n = 200;
  const Stream own(device(), Ordering::independent);
  Buffer<double> on_host(device(), n * n, Memory::pinned);
  Buffer<double> a(device(), n * n);
  Buffer<i32> info(device(), 1, Memory::pinned);
  for (Index at = 0; at < n * n; ++at) on_host.data()[at] = at % (n + 1) == 0 ? 4 : 0;
  transfer_async(own, a.data(), on_host.data(), a.bytes());
  potrf(Handle(own), symmetric(Triangle::lower, matrix(a.data(), n, n)), info.data());
  transfer(own, on_host.data(), a.data(), a.bytes());
  EXPECT_EQ(*info.data(), 0);
  for (Index at = 0; at < n * n; ++at) ASSERT_EQ(on_host.data()[at], at % (n + 1) == 0 ? 2 : 0) << at;
}

TEST_P(Solvers, RunOnASmallStack) {
  constexpr Index n = 1000;
  GuardedMatrix a(stream(), Type::f32, n, n);
  GuardedVector tau(stream(), Type::f32, n);
  DeviceIndices pivots(stream(), n);
  DeviceIndices info(stream());
  a.fill([](Index i, Index j) { return i == j ? 4 : 0; });
  std::function<void()> work = [&] {
    getrf(handle(), a.on_device(), pivots, info);
    geqrf(handle(), a.on_device(), tau.on_device());
    potrf(handle(), symmetric(Triangle::upper, a.on_device()), info);
    stream().wait();
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  // A sanitizer's frames and thread-locals are far larger.
  pthread_attr_setstacksize(&attributes, HEDDLE_SANITIZED ? 4 << 20 : 128 << 10);
  pthread_t thread{};
  const auto start = [](void* f) -> void* { return (*static_cast<std::function<void()>*>(f))(), nullptr; };
  ASSERT_EQ(pthread_create(&thread, &attributes, start, &work), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  const std::vector<Number> values = a.values();
  for (Index at = 0; at < n * n; ++at) ASSERT_EQ(values[at], at % (n + 1) == 0 ? 2.0 : 0.0) << at;
}

TEST_P(Solvers, NameABadArgumentAndWriteNothing) {
  std::vector<double> values(20, 1);
  std::array<i32, 4> pivots{1, 9, 3, 4};
  i32 info = -1;
  const Matrix a = matrix(values.data(), 3, 3);
  const Matrix b = matrix(&values[10], 3, 2);
  const Handle& h = handle();
  const auto tau = [&](Index size) { return vector(&values[16], size); };
  using enum Status;
  EXPECT_TRUE(refuses([&] { gesv(h, b, pivots.data(), a, &info); }, invalid_size, "gesv: A is 3 by 2"));
  EXPECT_TRUE(refuses([&] { gesv(h, a, pivots.data(), transposed(b), &info); }, invalid_size, "B is 2 by 3"));
  EXPECT_TRUE(
      refuses([&] { gesv(h, a, pivots.data(), matrix(&values[8], 3, 1), &info); }, invalid_pointer, "B overlaps A"));
  EXPECT_TRUE(refuses([&] { getrf(h, a, pivots.data(), &pivots[2]); }, invalid_pointer, "pivots overlaps info"));
  EXPECT_TRUE(
      refuses([&] { getrf(h, a, static_cast<i32*>(nullptr), &info); }, invalid_pointer, "pivots is a null pointer"));
  EXPECT_TRUE(refuses([&] { getrf(h, a, pivots.data(), no_pivoting); }, invalid_value, "info has integers of 0 bytes"));
  EXPECT_TRUE(
      refuses([&] { getri(h, a, pivots.data(), &info); }, invalid_value, "pivot 2 is 9, but A's rows are 1 to 3"));
  EXPECT_TRUE(refuses([&] { getrs(h, Operation{3}, a, pivots.data(), b); }, invalid_value, "no operation 3"));
  EXPECT_TRUE(refuses([&] { potrf(h, a, &info); }, invalid_value, "potrf: A must be a hermitian() view"));
  EXPECT_TRUE(refuses([&] { potrf(h, hermitian(Triangle::lower, packed(values.data(), 3)), &info); }, invalid_value,
                      "full storage"));
  EXPECT_TRUE(refuses([&] { trtri(h, a, &info); }, invalid_value, "triangular() view"));
  EXPECT_TRUE(refuses([&] { geqrf(h, a, tau(2)); }, invalid_size, "tau has 2 elements, but A calls for 3"));
  EXPECT_TRUE(refuses([&] { orgqr(h, transposed(b), tau(1)); }, invalid_size, "no more columns than rows"));
  EXPECT_TRUE(refuses([&] { orgqr(h, b, tau(3)); }, invalid_size, "tau has 3 elements"));
  EXPECT_TRUE(refuses([&] { getrf(h, matrix(pivots.data(), 2, 2), no_pivoting, &info); }, invalid_value, "A is i32"));
  EXPECT_EQ(values, std::vector<double>(20, 1));
  EXPECT_EQ(info, -1);
}

TEST_P(StagedSolvers, AHostMatrixCrossesTheBusOnceEachWay) {
  constexpr Index n = 128;
  handle().set_placement(Placement::gpu);
  GuardedMatrix a(stream(), Type::f64, n, n, {.home = Home::pinned});
  GuardedMatrix b(stream(), Type::f64, n, 3, {.home = Home::pinned});
  std::vector<Index> pivots(n);
  Index info = -1;
  a.randomise(1);
  b.randomise(2);
  const Index before = check::counts(device()).copies;
  gesv(handle(), a.on_device(), pivots.data(), b.on_device(), &info);
  // A and B go each way. The pivots come back, and info does so twice.
  EXPECT_EQ(check::counts(device()).copies - before, 7);
  EXPECT_EQ(last_kernel(), "staged");
  EXPECT_TRUE(passed(oracle::check_getrs(Operation::none, a.result(), pivots, b.initial(), b.result())));
}

TEST_P(StagedSolvers, AFailureInALaterPanelIsCountedFromTheWholeMatrix) {
  constexpr Index n = 200;
  handle().set_placement(Placement::gpu);
  device().set_memory_limit(100 << 10);
  GuardedMatrix a(stream(), Type::f64, n, n, {.home = Home::pageable});
  std::vector<Index> pivots(n);
  Index info = -1;
  a.fill([](Index i, Index j) { return i == j && i != 150 && i != 199 ? 1 : 0; });
  const Index launches = check::counts(device()).launches;
  getrf(handle(), a.on_device(), pivots.data(), &info);
  EXPECT_EQ(info, 151);
  potrf(handle(), symmetric(Triangle::upper, a.on_device()), &info);
  EXPECT_EQ(info, 151);
  EXPECT_EQ(last_kernel(), "out-of-core");
  EXPECT_GT(check::counts(device()).launches, launches);
  device().set_memory_limit(SIZE_MAX);
}

TEST_P(StagedSolvers, RaiseTheFlagsThatTheirValuesShow) {
  handle().set_placement(Placement::gpu);
  for (const auto& [pivot, flags] : {std::pair{1.0, 0}, {1e-300, FE_OVERFLOW}, {0.0, FE_DIVBYZERO}}) {
    double b = 1e300;
    std::feclearexcept(FE_ALL_EXCEPT);
    getrs(handle(), Operation::none, matrix(&pivot, 1, 1), no_pivoting, matrix(&b, 1, 1));
    EXPECT_EQ(std::fetestexcept(FE_OVERFLOW | FE_DIVBYZERO | FE_INVALID), flags);
  }
}

}  // namespace
}  // namespace heddle::test
