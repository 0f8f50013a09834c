#include "process/shell.hpp"
#include "support/on_device.hpp"

namespace heddle::test {
namespace {

HEDDLE_SUITE(Lifetime);
HEDDLE_SUITE_ON(Merged, "check", "cuda", "hip");

void expect_quiet_success(const std::string& device, const std::string& scenario) {
  const Outcome outcome = shell("HEDDLE_DEVICE=" + device + " timeout 120 heddle_scenario " + scenario);
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.output, "");
}

TEST_P(Lifetime, SixteenFirstCallsAtOnce) { expect_quiet_success(GetParam(), "first-calls-at-once"); }
TEST_P(Lifetime, HandlesHeldUntilExit) { expect_quiet_success(GetParam(), "held-until-exit"); }
TEST_P(Lifetime, ForkAfterWork) { expect_quiet_success(GetParam(), "fork-after-work"); }

TEST_P(Merged, AnIdleProcessBurnsNoCpu) { expect_quiet_success(GetParam(), "idle"); }
TEST_P(Merged, MergingCanBeTurnedOff) {
  expect_quiet_success(GetParam(), "small-calls-merge");
  EXPECT_TRUE(exits_saying("HEDDLE_MERGE=off HEDDLE_DEVICE=" + GetParam() + " heddle_scenario small-calls-merge", 1,
                           "failed: calls are merged"));
}

TEST(Process, TheHostFaultsOnACheckDevicesMemory) { expect_quiet_success("check", "touch-device-memory"); }
TEST(Process, CallsInsideAParallelRegionStartNoThreads) { expect_quiet_success("cpu", "thread-count"); }

TEST(Process, TheDriverIsTouchedOnlyAtNeed) {
  const auto looks_for_driver = [](const std::string& command) {
    const Outcome outcome = shell("LD_DEBUG=libs " + command);
    EXPECT_EQ(outcome.status, 0);
    EXPECT_NE(outcome.output.find("libheddle.so"), std::string::npos);
    return outcome.output.find("libcuda.so") != std::string::npos;
  };
  EXPECT_FALSE(looks_for_driver("heddle_scenario nothing"));
  EXPECT_FALSE(looks_for_driver("HEDDLE_DEVICE=cpu heddle_scenario one-call"));
  EXPECT_EQ(looks_for_driver("heddle_scenario one-call"), HEDDLE_BUILT_WITH_CUDA);
}

TEST(Process, AHiddenGpuMeansTheCpuOrAnError) {
  expect_quiet_success("auto CUDA_VISIBLE_DEVICES=", "one-call");
  EXPECT_TRUE(exits_saying("CUDA_VISIBLE_DEVICES= HEDDLE_DEVICE=cuda heddle_scenario one-call", 1,
                           "HEDDLE_DEVICE=cuda: there is no cuda device: "));
}

TEST(Process, BadSettingsAreNamed) {
  EXPECT_TRUE(exits_saying("HEDDLE_DEVICE=tpu heddle_scenario one-call", 1, "HEDDLE_DEVICE=tpu: unknown device"));
  EXPECT_TRUE(exits_saying("HEDDLE_MATH=fast heddle_scenario one-call", 1, "HEDDLE_MATH=fast: unknown math mode"));
  EXPECT_TRUE(exits_saying("HEDDLE_MERGE=1 heddle_scenario one-call", 1, "HEDDLE_MERGE=1: use auto, on or off"));
}

TEST(Process, AnUnusableHostBlasGetsAWarningAndRightAnswers) {
  const std::string rest = " HEDDLE_DEVICE=cpu heddle_scenario one-call";
  EXPECT_TRUE(exits_saying("HEDDLE_HOST_BLAS=/no/such.so" + rest, 0, "cannot be used: /no/such.so: cannot open"));
  EXPECT_TRUE(exits_saying("HEDDLE_HOST_BLAS=libm.so.6" + rest, 0, "libm.so.6 has no dgemm_"));
}

}  // namespace
}  // namespace heddle::test
