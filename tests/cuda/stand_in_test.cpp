// What cannot be tried on a real GPU that others share. Each test needs a process of its own, as ctest gives it.

#include "cuda/stand_in.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <thread>
#include <vector>

#include "core/nvidia_switches.hpp"
#include "core/small_call_encoder.hpp"
#include "gpu/plan.hpp"
#include "gpu/vendor/library.hpp"
#include "plan/devices.hpp"
#include "plan/merge/merging_queue.hpp"

extern "C" {
void fake_cublas_refuse_handles();
void fake_cublas_set_minor_version(int minor);
void fake_cublas_call_on_start(void (*function)());
int fake_cublas_handles();
}

namespace heddle::detail {
namespace {

namespace stand_in = test::stand_in;

// A small call after a wait also signals its end through pinned memory.
void scale(Queue& queue) {
  const Map step{MapOp::scale, constant(2), {}, dense(stand_in::memory_of(0), Type::f32, 4, 1)};
  queue.run("scal", [&](Executor& device) { return device.run(step); });
  queue.wait();
  SmallCall small{};
  ASSERT_TRUE(SmallCallEncoder(small)(step));
  MergingQueue::of(queue)->submit(small, Deferral::none);
  queue.wait();
}

TEST(StandIn, CallsWorkAfterAResetAndStaleStreamsGiveAnError) {
  Backend& gpu = gpu_backend(DeviceKind::cuda, 0);
  std::shared_ptr<Queue> old_stream = gpu.new_queue(Ordering::independent);
  scale(*old_stream);
  std::shared_ptr<const Marker> old_event = old_stream->record();
  const std::uint64_t old_epoch = gpu_behind(gpu)->epoch();

  stand_in::reset(0);
  const int before = stand_in::launches();
  scale(*gpu.null_queue());
  scale(*gpu.new_queue(Ordering::independent));
  EXPECT_EQ(stand_in::launches() - before, 4);
  EXPECT_NE(gpu_behind(gpu)->epoch(), old_epoch);
  EXPECT_THROW(scale(*old_stream), Error);
  EXPECT_THROW(old_stream->wait(), Error);
  EXPECT_THROW(old_event->wait(), Error);

  // As at the end of a program's main.
  std::shared_ptr<Queue> last_stream = gpu.new_queue(Ordering::independent);
  stand_in::reset(0);
  old_stream = last_stream = nullptr;
  old_event = nullptr;
  EXPECT_FALSE(stand_in::has_context(0));
  EXPECT_EQ(stand_in::misuse(), "");
}

TEST(StandIn, OnlyTheLaunchersGpuIsOpened) {
  setenv("LOCAL_RANK", "3", 1);  // NOLINT(concurrency-mt-unsafe): no other thread has started.
  Backend& gpu = backend_named("auto");
  EXPECT_EQ(gpu.properties().name, "cuda:1");
  EXPECT_EQ(&backend_holding(stand_in::memory_of(1)), &gpu);
  EXPECT_EQ(gpu.space_of(stand_in::memory_of(0)), MemorySpace::other_gpu);
  EXPECT_EQ(gpu_backend(DeviceKind::cuda, 0).space_of(stand_in::memory_of(1)), MemorySpace::other_gpu);
  EXPECT_TRUE(stand_in::has_context(1));
  EXPECT_FALSE(stand_in::has_context(0));
}

TEST(StandIn, IdleWorkspaceGoesBackAndAFreeWaitsForNoCapture) {
  Backend& gpu = gpu_backend(DeviceKind::cuda, 0);
  const auto queue = gpu.new_queue(Ordering::independent);
  for (int round = 0; round < 2; ++round) {
    queue->deallocate(queue->allocate(1000));
    EXPECT_EQ(stand_in::pool_bytes(), 1000U);
    for (int tries = 0; tries < 1000 && stand_in::pool_bytes() > 0; ++tries)
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    EXPECT_EQ(stand_in::pool_bytes(), 0U);
  }
  gpu.deallocate(gpu.allocate(8, Memory::device), Memory::device);
  EXPECT_EQ(stand_in::misuse(), "");
}

// The stand-in is an sm_80.
TEST(StandIn, AChipIsLimitedToAnotherRow) {
  setenv("HEDDLE_CHIP", "SM_89", 1);  // NOLINT(concurrency-mt-unsafe): no other thread has started.
  setenv("HEDDLE_VENDOR", "Off", 1);  // NOLINT(concurrency-mt-unsafe)
  Backend& gpu = gpu_backend(DeviceKind::cuda, 0);
  EXPECT_EQ(gpu.properties().architecture, "sm_89");
  const Operand x = dense(stand_in::memory_of(0), Type::f64, 1024, 1024);
  const Matmul product{Math::automatic, constant(1), x, x, {}, x};
  EXPECT_EQ(gpu.null_queue()->run("gemm", [&](Executor& device) { return device.run(product); }), "sm80.modular");
  EXPECT_EQ(stand_in::misuse(), "");
}

TEST(StandIn, AChipCannotStandForOneWithMore) {
  setenv("HEDDLE_CHIP", "sm_90", 1);  // NOLINT(concurrency-mt-unsafe): no other thread has started.
  EXPECT_EQ(chosen_gpu().problem,
            "cuda:0 cannot be used with HEDDLE_CHIP=sm_90: this GPU can stand only for sm_80, sm_86, sm_89, sm_120");
  EXPECT_THROW(gpu_backend(DeviceKind::cuda, 0), Error);
}

TEST(StandIn, WhatCublasDeclinesGoesToHeddlesOwnKernels) {
  fake_cublas_refuse_handles();
  const Operand x = dense(stand_in::memory_of(0), Type::f64, 1024, 1024);
  const Matmul product{Math::ieee, constant(1), x, x, {}, x};
  ASSERT_EQ(gpu::choose(product, {&chip_model("sm_80"), 108, 0, &chip_model("sm_80")}).name, "cublas");
  EXPECT_EQ(
      gpu_backend(DeviceKind::cuda, 0).null_queue()->run("gemm", [&](Executor& device) { return device.run(product); }),
      "sm80.mma");
  EXPECT_GT(stand_in::launches(), 0);
}

// The planner gives this product to cuBLAS.
std::string_view kernel_of_product(Queue& queue) {
  constexpr Index edge = 160;
  std::vector<double> values(2 * edge * edge);
  const Operand a = dense(values.data(), Type::f64, edge, edge);
  const Matmul product{Math::ieee, constant(1), a, a, {}, dense(&values[edge * edge], Type::f64, edge, edge)};
  return queue.run("gemm", [&](Executor& device) { return device.run(product); });
}

std::shared_ptr<Queue> exposed_stream(Ordering ordering) {
  std::shared_ptr<Queue> queue = gpu_backend(DeviceKind::cuda, 0).new_queue(ordering);
  EXPECT_NE(MergingQueue::of(*queue)->native(true), nullptr);
  return queue;
}

// As in release 13.11.
void let_cublas_start_on_the_null_stream() {
  fake_cublas_set_minor_version(11);
  fake_cublas_call_on_start(stand_in::use_null_stream);
}

TEST(StandIn, CublasStartsDuringACaptureAndLeavesItAlone) {
  let_cublas_start_on_the_null_stream();
  const auto queue = exposed_stream(Ordering::independent);
  stand_in::set_capturing(true);
  EXPECT_EQ(kernel_of_product(*queue), "cublas");
  EXPECT_EQ(fake_cublas_handles(), 1);
  EXPECT_FALSE(stand_in::has_second_context());
  scale(*queue);
  EXPECT_EQ(stand_in::misuse(), "");
}

TEST(StandIn, AFurtherHandleOfCublasWaitsForTheEndOfACapture) {
  let_cublas_start_on_the_null_stream();
  const auto queue = exposed_stream(Ordering::with_null_stream);
  for (const bool is_capturing : {true, false}) {
    stand_in::set_capturing(is_capturing);
    queue->run("gemm", [](Executor& /*device*/) { return gpu::vendor::create_handle(false), ""; });
    EXPECT_EQ(fake_cublas_handles(), is_capturing ? 1 : 2);
  }
}

TEST(StandIn, OnAnExclusiveGpuCublasDoesNotStartDuringACapture) {
  let_cublas_start_on_the_null_stream();
  stand_in::make_exclusive();
  const auto queue = exposed_stream(Ordering::independent);
  stand_in::set_capturing(true);
  EXPECT_NE(exposed_stream(Ordering::with_null_stream), nullptr);
  EXPECT_EQ(kernel_of_product(*queue), "sm80.mma");
  EXPECT_EQ(fake_cublas_handles(), 0);
  stand_in::set_capturing(false);
  EXPECT_EQ(kernel_of_product(*queue), "cublas");
  EXPECT_EQ(stand_in::misuse(), "");
}

TEST(StandIn, AStreamThatCanBeCapturedHasCublasDuringTheCapture) {
  let_cublas_start_on_the_null_stream();
  stand_in::make_exclusive();
  const auto queue = exposed_stream(Ordering::with_null_stream);
  EXPECT_NE(exposed_stream(Ordering::with_null_stream), nullptr);
  stand_in::set_capturing(true);
  EXPECT_EQ(kernel_of_product(*queue), "cublas");
  EXPECT_EQ(fake_cublas_handles(), 1);
  EXPECT_EQ(stand_in::misuse(), "");
}

TEST(StandIn, AnOlderCublasGetsNoHandleBeforeItsFirstCall) {
  fake_cublas_set_minor_version(1);
  const auto queue = exposed_stream(Ordering::with_null_stream);
  EXPECT_EQ(fake_cublas_handles(), 0);
  stand_in::set_capturing(true);
  EXPECT_EQ(kernel_of_product(*queue), "cublas");
}

TEST(StandIn, ABadSettingForTheVendorIsNamed) {
  setenv("HEDDLE_VENDOR", "cublas", 1);  // NOLINT(concurrency-mt-unsafe): no other thread has started.
  EXPECT_EQ(chosen_gpu().problem, "cuda:0 cannot be used with HEDDLE_VENDOR=cublas: use auto or off");
}

TEST(StandIn, NvidiasSwitchesAreHeeded) {
  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread has started.
  setenv("NVIDIA_TF32_OVERRIDE", "0", 1);
  setenv("CUBLAS_EMULATE_DOUBLE_PRECISION", "0", 1);
  // NOLINTEND(concurrency-mt-unsafe)
  EXPECT_EQ(allowed_math(Math::tf32, Type::f32), Math::automatic);
  EXPECT_EQ(allowed_math(Math::automatic, Type::c32), Math::automatic);
  EXPECT_EQ(allowed_math(Math::automatic, Type::c64), Math::ieee);
  EXPECT_EQ(allowed_math(Math::tf32, Type::f64), Math::ieee);
}

}  // namespace
}  // namespace heddle::detail
