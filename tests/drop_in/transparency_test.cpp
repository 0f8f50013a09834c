// A program that works without heddle works with it.

#include "drop_in/prints.hpp"
#include "support/on_device.hpp"

namespace heddle::test {
namespace {

const std::string forced = "HEDDLE_PLACEMENT=gpu HEDDLE_DEVICE=check ";
const std::string linked = " timeout 60 heddle_linked_unmodified ";
const std::string run = " timeout 60 heddle run -- heddle_unmodified ";

TEST(Transparency, NoFaultOfTheGpuLosesAResult) {
  EXPECT_TRUE(prints(forced + "OMP_NUM_THREADS=1 heddle_faults 2>/dev/null", {"right after each of [0-9]{4} faults"}));
}

TEST(Transparency, CallsWorkDuringExitsAndForks) {
  for (const char* job : {"at-exit", "exit-meanwhile", "fork-meanwhile 90", "fork-after-openmp"}) {
    EXPECT_TRUE(prints(forced + run + job, {"right"})) << job;
    EXPECT_TRUE(prints("OMP_NUM_THREADS=2" + linked + job, {"right"})) << job;
  }
}

TEST(Transparency, AnyTeamOfThreadsEnds) {
  for (const std::string setting :
       {"OMP_DYNAMIC=true OMP_NUM_THREADS=70", "OMP_THREAD_LIMIT=2 OMP_NUM_THREADS=5", "OMP_MAX_ACTIVE_LEVELS=0"})
    EXPECT_TRUE(prints(setting + linked + "settings", {"right"})) << setting;
  EXPECT_TRUE(prints("OMP_NUM_THREADS=2" + linked + "plain-threads", {"right"}));
}

TEST(Transparency, WithNoThreadToBeHadACallStillEnds) {
  const std::string no_threads = "OPENBLAS_NUM_THREADS=1 LD_PRELOAD=$BIN/../lib/libheddle_test_no_threads.so ";
  EXPECT_TRUE(prints(no_threads + "OMP_NUM_THREADS=1 " + forced + linked + "multiply", {"right"}));
  EXPECT_TRUE(prints(no_threads + "OMP_NUM_THREADS=1 HEDDLE_DEVICE=check heddle_scenario no-threads", {}));
  const std::string on_the_cpu = no_threads + "OMP_NUM_THREADS=4 HEDDLE_DEVICE=cpu" + linked + "multiply 500";
  EXPECT_TRUE(prints(on_the_cpu, {"right"}));
  EXPECT_TRUE(prints("HEDDLE_HOST_BLAS=none " + on_the_cpu, {"right"}));
}

TEST(Transparency, TheLogStaysOutOfTheProgramsFiles) {
  EXPECT_TRUE(
      prints("cd $(mktemp -d); HEDDLE_LOG=calls" + run + "daemon; grep -c ^gemm calls; rm -r $PWD", {"right\n2"}));
  EXPECT_TRUE(prints("cd $(mktemp -d); HEDDLE_LOG=Off" + run + "multiply; rmdir $PWD", {"^right\n$"}));
}

TEST(Transparency, VectorsThatOverlapMeanWhatTheyDoInNetlib) {
  EXPECT_TRUE(prints(forced + run + "overlap", {"right"}));
  EXPECT_TRUE(prints("HEDDLE_HOST_BLAS=none" + linked + "overlap", {"right"}, "heddle"));
}

TEST(Transparency, AProgramWithAddressSanitizerRuns) {
  EXPECT_TRUE(prints(forced + "ASAN_OPTIONS=detect_leaks=0 heddle run --report -- heddle_sanitized_unmodified multiply",
                     {"right", "dgemm +check"}));
}

TEST(Transparency, EachCallReachesWhatTheLinkerWouldHaveChosen) {
  const auto module = [](const char* mode, const char* name) {
    return std::string(" ") + mode + ":$BIN/../lib/libheddle_test_" + name + ".so";
  };
  const std::vector<std::pair<std::string, std::string>> programs{
      {"plain_call" + module("local", "module_1") + module("local", "module_2"), "11 12 "},
      {"plain_call" + module("local", "module_1") + module("global", "blas_2"), "11 "},
      {"plain_call" + module("lazy", "module_1") + module("global", "blas_2"), "12 "},
      {"plain_call" + module("global", "blas_2") + module("local", "module_1"), "12 "},
      {"plain_call" + module("global", "blas_3") + module("local", "module_4"), "14 "},
      {"plain_call" + module("global", "blas_1") + module("local", "module_4"), "11 "},
      {"tail_call" + module("local", "module_2"), "2 "},
      {"tail_call" + module("local", "module_1") + module("local", "module_2"), "1 2 "},
      {"tail_call" + module("lazy", "module_2") + module("lazy", "module_1") + module("lazy", "module_1"), "2 1 1 "},
      {"tail_call" + module("local", "module_3") + module("local", "module_4") + module("local", "module_2"), "3 4 2 "},
      {"tail_call" + module("local", "module_1") + module("global", "blas_2") + module("local", "module_3"), "1 2 "},
      {"pointer_call" + module("local", "module_1") + module("local", "module_2"), "1 2 "},
      {"long_call" + module("local", "module_1") + module("local", "module_2"), "321 322 "},
      {"bad_call" + module("local", "module_1") + module("local", "module_2"), "5 5 "},
      {"bad_call" + module("local", "module_1"), "5 "}};
  for (const auto& [arguments, answer] : programs) {
    for (const char* runner : {"", "heddle run -- ", "heddle run --report -- "})
      EXPECT_TRUE(prints(runner + ("heddle_host " + arguments), {answer + "right"})) << runner << arguments;
  }
}

#ifdef __x86_64__
TEST(Transparency, OnlyJaxsLookupsLeadToHeddleAndEachGoesOnToItsOwnLibrary) {
  const std::string host = "heddle run --report -- heddle_host looked_up_call lazy:$BIN/../lib/";
  EXPECT_TRUE(prints(host + "jax_plugins/liblookup.so", {"34 right", "Sgemm_v2 +cuBLAS +2 "}));
  EXPECT_TRUE(prints(host + "other_plugins/liblookup.so", {"34 right"}, "Sgemm"));
}
#endif

TEST(Transparency, OtherConventionsAreReadRightlyOrLeftAlone) {
  const std::string module = " local:$BIN/../lib/libheddle_test_module_2.so";
  EXPECT_TRUE(prints("heddle run --device check -- heddle_host wide_call" + module, {"^25 right"}));
  EXPECT_TRUE(prints("heddle run --device check -- heddle_host hidden_call" + module, {"^1 right"}));
}

HEDDLE_SUITE_ON(TransparencyOn, "cuda");

const std::string reported = " timeout 60 heddle run --report -- heddle_unmodified ";

TEST_P(TransparencyOn, TheProgramSeesNothingOfTheGpusProcess) {
  for (const char* job : {"unseen", "daemon", "at-exit", "exit-meanwhile"})
    EXPECT_TRUE(prints(reported + job + " 2048", {"right", "dgemm +cuda:0"})) << job;
}

TEST_P(TransparencyOn, TheProgramCanStillStartCudaAndChooseItsGpus) {
  EXPECT_TRUE(prints(reported + "cuda-later 2048", {"right", "dgemm +cuda:0 +1 ", "dgemm +cpu +1 "}));
}

HEDDLE_SUITE_ON(WholeGpu, "cuda");

TEST_P(WholeGpu, ACallIsRightWithAlmostNoMemoryFree) {
  for (const char* job : {"full-first 2048", "full-later 2048"})
    EXPECT_TRUE(prints(run + job, {"right"}, "error")) << job;
}

TEST_P(WholeGpu, WorkspaceGoesBackWithinASecond) {
  EXPECT_TRUE(prints("OMP_NUM_THREADS=4" + reported + "memory-back 4096", {"right", "dgemm +cuda:0 +2 "}));
  EXPECT_TRUE(prints("heddle run --report -- heddle_cublas_client idle", {"right", "Sgemm_v2 +cuda:0"}));
}

}  // namespace
}  // namespace heddle::test
