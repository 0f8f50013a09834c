// Operands in host memory, on a GPU's handle.

#include <dlfcn.h>
#include <omp.h>
#include <rocblas/rocblas.h>

#include <algorithm>
#include <cstring>
#include <future>
#include <thread>

#include "catalog/c_caller.hpp"
#include "catalog/random.hpp"
#include "catalog/reference.hpp"
#include "process/shell.hpp"
#include "support/on_device.hpp"
#include "support/product.hpp"

namespace heddle::test {
namespace {

using namespace catalog;
using check::Fault;

constexpr std::array helper_names{"check:1", "check:2"};

CCaller caller_on(Device device, Placement placement, int helpers = 0) {
  CCaller caller(device);
  require(heddle_handle_set_placement(caller.handle(), static_cast<heddle_placement>(placement)));
  require(heddle_handle_set_helpers(caller.handle(), helper_names.data(), helpers));
  return caller;
}

class HostMemory : public OnDevice {
 protected:
  void TearDown() override {
    if (!has_device()) return;
    for (const Device each : devices()) {
      each.set_memory_limit(SIZE_MAX);
      each.wait();
      if (!on_check()) continue;
      check::set_capacity(each, SIZE_MAX);
      EXPECT_EQ(check::counts(each).bytes_in_use, 0) << "a leak on " << each.properties().name;
    }
  }

  [[nodiscard]] std::vector<Device> devices() const {
    return on_check() ? std::vector{device(), Device::check(1), Device::check(2)} : std::vector{device()};
  }

  void limit_memory(std::size_t bytes) const {
    for (const Device each : devices()) each.set_memory_limit(bytes);
  }

  // The seed picks where each array lies, the placement, the helpers, the batch and the pointer mode.
  void expect_right(Spec spec, std::uint64_t seed, bool only_host = false) const {
    const auto pick = [&](int count) { return static_cast<int>((seed = oracle::mix(seed)) % count); };
    Convention convention{pick(4) == 0 ? Convention::strided : Convention::plain};
    // A small call on pinned memory may run in place, with workspace that the limit does not count.
    const int placements = only_host ? 5 : 6;
    only_host |= pick(2) == 0;
    if (!only_host && pick(3) == 0 && !spec.entry->name.starts_with("rot"))
      convention.pointer_mode = PointerMode::device;
    const int same = pick(4);
    for (Home& home : convention.homes) home = static_cast<Home>(only_host ? 1 + pick(2) : pick(3));
    if (same == 1 || same == 2) convention.homes.fill(static_cast<Home>(same));
    if (spec.entry->name == "rotm" && convention.batching == Convention::strided)
      convention.batching = Convention::plain;
    spec.batch = convention.batching == Convention::strided ? 2 : 1;
    const Placement placement = std::array{Placement::gpu,  Placement::gpu, Placement::gpu,
                                           Placement::both, Placement::cpu, Placement::automatic}[pick(placements)];
    const CCaller caller = caller_on(device(), placement, on_check() ? pick(3) : 0);
    const Problem problem(spec);
    const DeviceOperands operands_on_device(problem, stream(), convention);
    ASSERT_EQ(caller.run(spec, operands_on_device), HEDDLE_OK) << problem.describe() << ": " << heddle_last_error();
    const oracle::Verdict verdict = Reference(problem, netlib()).judge(operands_on_device.download());
    ASSERT_TRUE(verdict.passed()) << spec.variant.name << " by " << last_kernel() << ", " << problem.describe() << ": "
                                  << verdict.complaint();
  }

  void expect_right_on_eight_threads(int level, int rounds, Index least, Index limit, bool only_host) const {
    const auto routines = routines_of(level);
    on_threads(8, [&](int thread) {
      for (std::size_t at = thread; at < routines.size() * rounds; at += 8) {
        const auto& [entry, variant] = routines[at % routines.size()];
        expect_right(random_spec(*entry, variant, at, least, limit), at, only_host);
      }
    });
  }
};
HEDDLE_RUN_ON(HostMemory, "check", "cuda", "hip");
class HostFaults : public HostMemory {};
HEDDLE_RUN_ON(HostFaults, "check");
class LargeHostMemory : public HostMemory {};
HEDDLE_RUN_ON(LargeHostMemory, "cuda", "hip");
class HostStrips : public HostMemory {};
HEDDLE_RUN_ON(HostStrips, "check", "cuda");

TEST_P(HostMemory, Levels1And2TakeAnyMixOfMemory) {
  for (const int level : {1, 2}) {
    for (const auto& [entry, variant] : routines_of(level)) {
      for (std::uint64_t round = 0; round < 10; ++round) {
        const std::uint64_t seed = round + 10 * std::hash<std::string_view>()(variant.name) % 100'000;
        expect_right(random_spec(*entry, variant, seed, 0, level == 1 ? 3000 : 70), seed);
      }
    }
  }
}

TEST_P(HostMemory, Level3TakesAnyMixOfMemoryInLittleRoom) {
  limit_memory(on_gpu() ? 48 << 20 : 160 << 10);
  expect_right_on_eight_threads(3, on_gpu() ? 6 : 16, 0, on_gpu() ? 200 : 100, false);
}

TEST_P(HostMemory, SolversTakeAnyMixOfMemory) { expect_right_on_eight_threads(solver_level, 8, 0, 100, false); }

TEST_P(HostMemory, SolversTakeHostMatricesThatDoNotFit) {
  limit_memory(on_gpu() ? 48 << 20 : 96 << 10);
  expect_right_on_eight_threads(solver_level, on_check() ? 3 : 1, on_gpu() ? 2500 : 100, on_gpu() ? 2800 : 180, true);
}

// At these sizes, each panel and diagonal block takes the fast kernels, in the tiler's own workspace.
TEST_P(LargeHostMemory, Level3InSeveralBlocks) {
  limit_memory(on_gpu() ? 96 << 20 : 400 << 10);
  for (const auto& [entry, variant] : routines_of(3)) {
    if (variant.type != Type::f32 && variant.type != Type::c64) continue;
    const Index least = on_gpu() ? 2100 : 140;
    Spec spec = random_spec(*entry, variant, variant.name.size() + entry->name[1], least, least / 7 * 8);
    spec.alpha = -1;
    Convention convention;
    convention.homes.fill(variant.type == Type::f32 ? Home::pageable : Home::pinned);
    const Problem problem(spec);
    const DeviceOperands operands_on_device(problem, stream(), convention);
    ASSERT_EQ(caller_on(device(), Placement::gpu).run(spec, operands_on_device), HEDDLE_OK) << heddle_last_error();
    // Netlib's own would take minutes.
    void* reference = host_blas().path.empty() ? netlib() : dlopen(host_blas().path.c_str(), RTLD_NOW);
    const oracle::Verdict verdict = Reference(problem, reference).judge(operands_on_device.download());
    EXPECT_TRUE(verdict.passed()) << variant.name << ' ' << problem.describe() << ": " << verdict.complaint();
  }
}

// C is wide enough to leave in strips. Each waits for its own part of B, and an emulation packs A once for them all.
TEST_P(HostStrips, ShareTheirPanelOfA) {
  handle().set_placement(Placement::gpu);
  const Shape shape{1100, 2100, on_gpu() ? 4200 : 520};
  const std::array<ProductCase, 3> cases{
      {{Type::f64, shape, {.home = Home::pageable}, {'T', 1, 0, Home::pinned}, {.home = Home::pinned}, 2, 0},
       {Type::f64, shape, {.home = Home::pinned}, {'N', 1, 0, Home::pinned}, {.home = Home::pageable}, 1, 0},
       {Type::c64, shape, {'C', 0, 0, Home::pinned}, {.home = Home::pageable}, {.home = Home::pageable}, 1, -1}}};
  for (const ProductCase& spec : cases) {
    Product product(handle(), spec);
    product.run();
    EXPECT_TRUE(product.is_right(on_gpu() ? 2e7 : 2e4));
  }
}

TEST_P(HostFaults, AllThreadsTogetherStayWithinTheLimit) {
  constexpr std::size_t limit = 160 << 10;
  limit_memory(limit);
  for (const Device each : devices()) check::set_capacity(each, SIZE_MAX);
  expect_right_on_eight_threads(3, 6, 40, 100, true);
  for (const Device each : devices()) {
    EXPECT_LE(check::counts(each).peak_bytes, limit);
    EXPECT_GT(check::counts(each).peak_bytes, limit / 2);
  }
}

TEST_P(HostFaults, WithNoLimitTheFreeMemoryServes) {
  for (const Device each : devices()) check::set_capacity(each, 160 << 10);
  expect_right_on_eight_threads(3, 4, 40, 100, true);
}

// Beta is never applied twice, so after a failure each element is as it was, or as a clean run leaves it.
void expect_old_or_new(const Problem& problem, const std::vector<oracle::Array>& got,
                       const std::vector<oracle::Array>& clean) {
  for (std::size_t at = 0; at < got.size(); ++at) {
    const auto size = static_cast<std::size_t>(size_of(got[at].type()));
    for (std::size_t byte = 0; byte < got[at].bytes(); byte += size) {
      const auto same = [&](const oracle::Array& other) {
        return std::memcmp(got[at].data() + byte, other.data() + byte, size) == 0;
      };
      ASSERT_TRUE(same(problem.operands[at].values) || same(clean[at])) << problem.describe();
    }
  }
}

struct Outcomes {
  int failures = 0;
  int survivals = 0;
};

// Repeats one call, with a fault at each of the victim's operations in turn. The victim is the last device.
void strike_each_operation(const Spec& spec, Home home, std::span<const Device> devices, Outcomes& outcomes) {
  Convention convention;
  convention.homes.fill(home);
  const Problem problem(spec);
  const Reference reference(problem, netlib());
  DeviceOperands operands_on_device(problem, Stream(Device::cpu()), convention, devices.front());
  const CCaller caller = caller_on(devices.front(), Placement::gpu, static_cast<int>(devices.size()) - 1);
  ASSERT_EQ(caller.run(spec, operands_on_device), HEDDLE_OK) << heddle_last_error();
  const std::vector<oracle::Array> clean = operands_on_device.download();

  for (const auto& [fault, count] : {std::pair{Fault::allocation, &check::Counts::allocations},
                                     {Fault::copy, &check::Counts::copies},
                                     {Fault::launch, &check::Counts::launches},
                                     {Fault::kernel, &check::Counts::launches}}) {
    bool struck = true;
    for (Index skip = 0; struck; ++skip) {
      operands_on_device.upload();
      const Index before = check::counts(devices.back()).*count;
      check::inject(devices.back(), fault, skip);
      const int status = caller.run(spec, operands_on_device);
      check::inject(devices.back(), fault, -1);
      struck = check::counts(devices.back()).*count - before > skip;
      if (status == HEDDLE_OK) {
        ASSERT_TRUE(reference.judge(operands_on_device.download()).passed())
            << spec.variant.name << ' ' << problem.describe();
        outcomes.survivals += struck ? 1 : 0;
      } else {
        ++outcomes.failures;
        expect_old_or_new(problem, operands_on_device.download(), clean);
      }
      // No failure may be left over for a later wait.
      for (const Device each : devices) each.wait();
    }
  }
}

TEST_P(HostFaults, AFaultAtAnyOperationIsReportedOrSurvived) {
  limit_memory(48 << 10);
  const std::vector<Device> all = devices();
  Outcomes outcomes;
  std::uint64_t seed = 0;
  for (const auto& [entry, variant] : routines_of(3)) {
    if (variant.type != (entry->name.starts_with("he") ? Type::c32 : Type::f64)) continue;
    for (const Home home : {Home::pageable, Home::pinned}) {
      Spec spec = random_spec(*entry, variant, ++seed, 34, 44);
      spec.alpha = 2;
      spec.beta = -3;
      for (std::size_t gpus = 1; gpus <= all.size(); ++gpus)
        strike_each_operation(spec, home, std::span(all).first(gpus), outcomes);
    }
  }
  EXPECT_GT(outcomes.failures, 500);
  EXPECT_GT(outcomes.survivals, 10);
}

TEST_P(HostFaults, AFullGpuMeansTheCpuOrAStatus) {
  check::set_capacity(device(), 0);
  const Layout host{.home = Home::pageable};
  Product product(handle(), {Type::f64, {50, 60, 70}, host, host, host, 1, 2});
  handle().set_placement(Placement::gpu);
  const auto multiply = [&] { gemm_grouped(handle(), std::array{product.as_item()}); };
  EXPECT_TRUE(refuses(multiply, Status::out_of_memory, "check:0 is too full"));
  device().set_memory_limit(1000);
  EXPECT_TRUE(refuses(multiply, Status::out_of_memory, "the memory limit on check:0 is 1000 bytes"));
  handle().set_placement(Placement::both);
  multiply();
  EXPECT_TRUE(product.is_right());
}

TEST_P(HostMemory, EveryTypeAndViewOfAProductTakesAnyMemory) {
  handle().set_placement(Placement::gpu);
  limit_memory(on_gpu() ? 48 << 20 : 160 << 10);
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    ProductCase spec = random_product(seed, on_gpu() ? 400 : 120);
    spec.a.home = static_cast<Home>(seed % 3);
    spec.b.home = static_cast<Home>(seed / 3 % 3);
    spec.c.home = static_cast<Home>(seed / 9 % 3);
    Product product(handle(), spec);
    product.run();
    ASSERT_TRUE(product.is_right(2e5));
  }
}

TEST_P(HostMemory, AnInputMayLieOtherwiseThanTheOutputThatStartsAsIt) {
  handle().set_placement(Placement::gpu);
  limit_memory(on_gpu() ? 48 << 20 : 160 << 10);
  constexpr Index n = 90;
  const Filler whole = [](Index i, Index j) {
    return Number(static_cast<double>((i + 3 * j) % 7), static_cast<double>(i % 3));
  };
  for (int choice = 0; choice < 18; ++choice) {
    GuardedMatrix twice(stream(), Type::c64, n, n, {.home = Home::pageable});
    GuardedMatrix in(stream(), Type::c64, n, n,
                     {.trans = choice % 2 == 0 ? 'C' : 'N', .home = static_cast<Home>(choice / 2 % 3)});
    GuardedMatrix out(stream(), Type::c64, n, n, {.home = static_cast<Home>(choice / 6)});
    twice.fill([](Index i, Index j) { return i == j ? 2 : 0; });
    in.fill(whole);
    const auto expect_times = [&](double factor) {
      const std::vector<Number> got = out.values();
      for (Index e = 0; e < n * n; ++e) {
        const Number given = whole(e % n, e / n);
        ASSERT_EQ(got[e], factor * (choice % 2 == 0 ? std::conj(given) : given)) << choice;
      }
    };
    trmm(handle(), Side::right, 3, triangular(Triangle::lower, twice.on_device()), in.on_device(), out.on_device());
    expect_times(6);
    gemm(handle(), 1, twice.on_device(), in.on_device(), 5, in.on_device(), out.on_device());
    expect_times(7);
  }
}

TEST_P(HostMemory, ALargeProductOnPinnedMemoryDoesNotBlock) {
  const Layout pinned{.home = Home::pinned};
  Product product(handle(), {Type::f64, {600, 500, 700}, pinned, pinned, pinned, 1, 2});
  product.run();  // CUDA may wait when it first loads a kernel.
  product.c().upload();
  std::promise<void> opener;
  stream().run_on_host([opened = opener.get_future().share()] { opened.wait_for(std::chrono::seconds(10)); });
  const auto start = std::chrono::steady_clock::now();
  product.run();
  EXPECT_EQ(last_kernel(), "tiled");
  // Had it waited, it would have waited for the gate's whole time.
  EXPECT_LT(std::chrono::steady_clock::now() - start, std::chrono::seconds(10));
  opener.set_value();
  EXPECT_TRUE(product.is_right(4e6));
}

TEST_P(HostMemory, ACallOnPageableMemoryFollowsTheStreamAndIsComplete) {
  for (const Placement placement : {Placement::automatic, Placement::cpu, Placement::gpu}) {
    handle().set_placement(placement);
    std::vector<double> x{1, 0};
    stream().run_on_host([&] {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
      x[0] = 3;
    });
    gemm(handle(), 1, matrix(x.data(), 1, 1), matrix(x.data(), 1, 1), 0, matrix(x.data() + 1, 1, 1));
    EXPECT_EQ(x[1], 9);
    EXPECT_EQ(last_kernel().starts_with("cpu"), placement != Placement::gpu);
  }
}

TEST_P(HostMemory, CallsOnOneStreamRunOneAfterAnother) {
  const std::vector<double> ones(40UL * 40, 1);
  std::vector<double> sums(ones.size(), 0);
  on_threads(6, [&](int thread) {
    Handle own(stream());
    own.set_placement(thread % 2 == 0 ? Placement::gpu : Placement::cpu);
    for (int call = 0; call < 10; ++call)
      gemm(own, 1, matrix(ones.data(), 40, 40), matrix(ones.data(), 40, 40), 1, matrix(sums.data(), 40, 40));
  });
  EXPECT_EQ(sums, std::vector<double>(ones.size(), 2400));
}

TEST_P(HostMemory, ACpuAndAGpuHandleWorkSideBySideWithNestedTeams) {
  const int levels = omp_get_max_active_levels();
  omp_set_max_active_levels(2);
  on_threads(2, [&](int thread) {
    omp_set_num_threads(3);
    Handle own{Stream(thread == 0 ? Device::cpu() : device())};
    own.set_placement(Placement::gpu);
    const Layout host{.home = Home::pageable};
    for (const Type type : {Type::f64, Type::i32}) {
      Product product(own, {type, {500, 300, 400}, host, host, host});
      product.run();
      EXPECT_TRUE(product.is_right(2e6));
    }
  });
  omp_set_max_active_levels(levels);
}

TEST_P(HostMemory, WhatCannotBeStagedIsRefusedByName) {
  std::vector<float> pageable(4, 1);
  const std::array pointers{pageable.data()};
  Buffer<float> own(device(), 4);
  EXPECT_TRUE(refuses([&] { scal(handle(), 2, batched(vector(pageable.data(), 4), 1, pointers.data())); },
                      Status::invalid_pointer, "is pageable host memory"));
  EXPECT_TRUE(refuses([&] { scal(Handle(Stream(Device::cpu())), 2, vector(own.data(), 4)); }, Status::invalid_pointer,
                      "which cpu cannot reach"));
  EXPECT_TRUE(refuses([&] { handle().set_helpers(std::array{Device::cpu()}); }, Status::invalid_value, "cannot help"));
  EXPECT_EQ(Device::holding(own.data() + 1), device());
  EXPECT_EQ(Device::holding(pageable.data()), Device::cpu());
}

TEST_P(HostMemory, OnlyAnotherContextsMemoryIsFollowed) {
  const Buffer<float> own(device(), 1);
  const float pageable = 0;
  for (const float* data : {own.data(), &pageable, static_cast<const float*>(nullptr)})
    EXPECT_FALSE(follow_owner_of(data));
}

TEST_P(HostMemory, TheRocblasNamesTakeItToo) {
  if (device() != Device()) GTEST_SKIP() << "HIP uses the default device";
  rocblas_handle blas = nullptr;
  ASSERT_EQ(rocblas_create_handle(&blas), rocblas_status_success);
  GuardedVector x(stream(), Type::f32, std::vector<Number>{1, 2});
  std::array<float, 2> y{10, 20};
  const float alpha = 3;
  EXPECT_EQ(rocblas_saxpy(blas, 2, &alpha, static_cast<float*>(x.on_device().data), 1, y.data(), 1),
            rocblas_status_success);
  EXPECT_EQ(y, (std::array<float, 2>{13, 26}));
  rocblas_destroy_handle(blas);
}

TEST_P(HostMemory, AFunctionHearsWhenTheStreamIsDoneOrHasFailed) {
  Buffer<float> x(device(), 1, Memory::shared);
  *x.data() = 1;
  const auto value_when_done = [&] {
    scal(handle(), 2, vector(x.data(), 1));
    const auto value = std::make_shared<std::promise<float>>();
    stream().when_done([value, &x](const std::exception_ptr& failure) {
      failure ? value->set_exception(failure) : value->set_value(*x.data());
    });
    return value->get_future().get();
  };
  EXPECT_EQ(value_when_done(), 2);
  if (!on_check()) return;
  check::inject(device(), Fault::kernel);
  EXPECT_TRUE(refuses(value_when_done, Status::device_failure, "scal f32 1 into"));
  EXPECT_TRUE(refuses([&] { stream().wait(); }, Status::device_failure, "an injected fault"));
}

TEST_P(HostMemory, TheLogAndTheEnvironment) {
  const std::string run = " HEDDLE_DEVICE=" + GetParam() + " heddle_scenario host-product";
  EXPECT_TRUE(exits_saying("HEDDLE_LOG=stderr" + run, 0, "# gemm f64 4x4x4 runs on cpu: the CPU is quicker (cpu "));
  EXPECT_TRUE(exits_saying("HEDDLE_LOG=stderr" + run, 0, "# gemm f64 300x300x300 runs on "));
  EXPECT_TRUE(
      exits_saying("HEDDLE_LOG=1 HEDDLE_PLACEMENT=gpu HEDDLE_MEMORY_LIMIT=0.5gib" + run, 0, ":0: that was asked for"));
  EXPECT_TRUE(exits_saying("HEDDLE_PLACEMENT=gpu HEDDLE_MEMORY_LIMIT=2K" + run, 1, "is 2.0 KiB, but this call needs"));
  for (const char* size : {"4X", "-1G", "0", "1e3", "nan", "99999999999T"}) {
    EXPECT_TRUE(exits_saying((std::string("HEDDLE_PLACEMENT=gpu HEDDLE_MEMORY_LIMIT=") += size) += run, 1,
                             "that is not a size"));
  }
  EXPECT_TRUE(exits_saying("HEDDLE_PLACEMENT=near" + run, 1, "HEDDLE_PLACEMENT=near: unknown placement"));
  EXPECT_TRUE(exits_saying("HEDDLE_LOG=/no/such/file" + run, 1, "the log cannot be opened"));
}

}  // namespace
}  // namespace heddle::test
