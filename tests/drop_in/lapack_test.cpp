// The drop-in LAPACK. scripts/netlib runs LAPACK's own testers.

#include "drop_in/prints.hpp"
#include "support/on_device.hpp"

namespace heddle::test {
namespace {

HEDDLE_SUITE(LinkedLapack);

TEST_P(LinkedLapack, AnswersQueriesAndTakesWideIntegers) {
  EXPECT_TRUE(prints(
      "HEDDLE_PLACEMENT=gpu HEDDLE_DEVICE=" + GetParam() + " heddle_linked_lapack workspace wide overflow", {"right"}));
}

TEST(LinkedAlone, NamesABadArgumentOfASolver) {
  EXPECT_TRUE(prints("heddle_linked_lapack bad", {"argument 7 of DGESV ", "argument 7 of DGEQRF", "right"}));
}

// Its QR and its products come back to heddle.
TEST(LinkedAlone, BorrowsTheHostLapacksDrivers) {
  if (host_blas().path.empty()) GTEST_SKIP() << "there is no host BLAS";
  EXPECT_TRUE(prints("heddle_linked_lapack residual", {"right"}));
}

TEST(LinkedAlone, TransposesOnThreads) { EXPECT_TRUE(prints("heddle_linked_lapack transposition", {"right"})); }

#ifdef HEDDLE_HAS_LAPACKE

HEDDLE_SUITE_ON(RunLapack, "check", "cuda", "hip");

// On a GPU, a decomposition needs cuSOLVER.
const std::string run_with_vendor = "env HEDDLE_VENDOR=auto heddle run --report --device ";

TEST_P(RunLapack, TakesTheCallsOfLapackeAndOfOtherDrivers) {
  const std::string place = " +" + GetParam() + ":0 ";
  EXPECT_TRUE(prints(
      run_with_vendor + GetParam() + " -- heddle_lapack_client workspace lapacke drivers",
      {"right", "dormqr" + place, "dgeqrf" + place, "zunmqr" + place, "dsyevd" + place + "+2 ", "zheevd +cpu +2 "},
      "warning|(qr|qrf) +cpu"));
}

TEST_P(RunLapack, GivesTheResidualOfLeastSquares) {
  // An AMD GPU is given no SVD.
  const std::string place = on_hip() ? "cpu" : GetParam();
  EXPECT_TRUE(
      prints(run_with_vendor + GetParam() + " -- heddle_lapack_client residual", {"right", "dgelsd +" + place}));
}

TEST_P(RunLapack, ADecompositionOfAnInfOrANanReturns) {
  EXPECT_TRUE(
      prints("timeout 60 heddle run --device " + GetParam() + " -- heddle_lapack_client not-finite", {"right"}));
}

TEST_P(RunLapack, AResultThatIsNotFiniteComesFromTheProgramsOwn) {
  EXPECT_TRUE(prints("heddle run --report --device " + GetParam() + " -- heddle_lapack_client overflow",
                     {"right", "dgetrs +cpu +1 "}));
}

TEST(Run, EstimatesConditionOnThreadsAndLeavesASingularFactorToLapack) {
  EXPECT_TRUE(prints(
      "heddle run --report -- heddle_lapack_client condition",
      {"right", "dgecon +cpu +2 [^\n]*threads", "dpocon +cpu +2 [^\n]*threads", "dgecon +cpu +1 [^\n]*only LAPACK"}));
}

TEST(Run, AnEstimateOfConditionLeavesLapacksNullVector) {
  EXPECT_TRUE(prints("heddle_lapack_client null-vector", {"right"}));
  EXPECT_TRUE(prints("heddle run --report --device check -- heddle_lapack_client null-vector",
                     {"right", "zgecon +cpu +4 [^\n]*threads"}));
}

TEST(Run, LeavesSmallSolversToTheProgram) {
  EXPECT_TRUE(
      prints("HEDDLE_DEVICE=check heddle run --report -- heddle_lapack_client workspace lapacke drivers transposition",
             {"right", "dgeqrf +cpu "}, "check:0|warning"));
}

#endif

}  // namespace
}  // namespace heddle::test
