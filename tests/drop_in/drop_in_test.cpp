#include "drop_in/prints.hpp"
#include "support/on_device.hpp"

namespace heddle::test {
namespace {

// These programs are linked to heddle as their only BLAS.
HEDDLE_SUITE(LinkedBlas);

const std::string linked = " heddle_linked_client ";

TEST_P(LinkedBlas, IsRightInThreadsTasksAndAForkedChild) {
  for (const char* job : {"vectors", "threads", "fork"})
    EXPECT_TRUE(prints("HEDDLE_PLACEMENT=gpu HEDDLE_DEVICE=" + GetParam() + linked + job, {"right"})) << job;
}

TEST(LinkedAlone, WorksWithNoHostBlas) {
  EXPECT_TRUE(prints("HEDDLE_HOST_BLAS=none" + linked + "threads", {"right"}));
  EXPECT_TRUE(
      exits_saying("HEDDLE_HOST_BLAS=/missing.so" + linked + "products 50", 0, "HEDDLE_HOST_BLAS cannot be used"));
  EXPECT_TRUE(
      exits_saying("HEDDLE_HOST_BLAS=$BIN/../lib/libheddle-blas.so" + linked + "products 50", 0, "is heddle itself"));
}

TEST(LinkedAlone, NamesABadArgumentAndWritesNothing) {
  EXPECT_TRUE(exits_saying(linked + "bad", 0, "argument 10 of DGEMM  has an illegal value"));
}

TEST(LinkedAlone, AFailingGpuGivesAWarningAndTheRightAnswer) {
  const std::string fault = "HEDDLE_PLACEMENT=gpu HEDDLE_DEVICE=check" + linked + "fault ";
  EXPECT_TRUE(prints(fault + "full 1", {"dgemm runs on the CPU instead: .*check:0 is too full", "right"}, "error"));
  for (const char* beta : {"0", "1"})
    EXPECT_TRUE(prints(fault + "copy " + beta, {"all later calls run on the CPU", "right"}, "error|partly"));
}

TEST(LinkedAlone, ABadSettingIsNamedAndTheAnswerIsRight) {
  EXPECT_TRUE(prints("HEDDLE_DEVICE=cuda:99" + linked + "products 700 700", {"stay on the CPU: .*cuda", "right"},
                     "warning[^]*warning"));
  EXPECT_TRUE(prints("HEDDLE_LOG=/missing/log" + linked + "products 9 9", {"log cannot be opened", "right"},
                     "warning[^]*warning"));
}

// A sanitizer's runtime cannot be preloaded into other programs.
#if !HEDDLE_SANITIZED

HEDDLE_SUITE_ON(RunOn, "check", "cuda", "hip");

const std::string client = " -- heddle_blas_client ";

TEST_P(RunOn, ForcingTakesEveryCall) {
  const std::string run = "heddle run --report --device " + GetParam() + client;
  EXPECT_TRUE(prints(run + "threads", {"right", "dgemm +" + GetParam() + ":0 +23 .*FLOP/s"}, "cpu"));
  EXPECT_TRUE(prints(run + "vectors", {"right", "zdotc +" + GetParam() + ":0 +1 .*GB/s"}, "cpu"));
}

TEST_P(RunOn, AForkedChildUsesTheGpuToo) {
  EXPECT_TRUE(prints("heddle run --report --device " + GetParam() + client + "fork", {"right", "dgemm +[a-z]+:0 +3 "}));
}

TEST_P(RunOn, OnlyALongCallMovesWhateverCameBefore) {
  // An AMD GPU's rates may be too low for it.
  const std::string verdict = on_hip() ? "is quicker" : ":0: the GPU is quicker";
  EXPECT_TRUE(prints(
      "HEDDLE_LOG=1 OMP_NUM_THREADS=2 HEDDLE_DEVICE=" + GetParam() + " heddle run" + client + "products 600 700 600",
      {"right", "dgemm runs on cpu: it is too small[^]*" + verdict + "[^]*cpu: it is too small"}));
}

TEST_P(RunOn, ARepeatedProductHasOneResult) {
  EXPECT_TRUE(prints("HEDDLE_DEVICE=" + GetParam() + " heddle run" + client + (on_gpu() ? "repeat 300" : "repeat 3"),
                     {"right"}));
}

TEST_P(RunOn, ARoundingModeOrATrapKeepsACallInItsOwnBlas) {
  EXPECT_TRUE(prints("heddle run --report --device " + GetParam() + client + "modes",
                     {"right", "dgemm +cpu +3 ", "dgemm +" + GetParam() + ":0 +1 "}));
}

TEST_P(RunOn, AMovedCallRaisesTheFlagsThatItsValuesShow) {
  EXPECT_TRUE(prints("heddle run --report --device " + GetParam() + client + "flags", {"right", ":0"}, "cpu"));
}

TEST_P(RunOn, NumPysNamesHaveWideIntegers) {
  EXPECT_TRUE(prints("heddle run --device " + GetParam() + client + "plugins $BIN/../lib", {"39 39 right"}));
}

TEST(Run, SmallCallsLoadNothingMore) {
  EXPECT_TRUE(prints("heddle run" + client + "lacks libheddle.so 64", {"right"}));
  EXPECT_TRUE(prints("heddle run" + client + "lacks libcuda 600", {"right"}));
  EXPECT_TRUE(prints("ldd $BIN/../lib/libheddle-blas.so $BIN/../lib/libheddle-cublas.so", {"libc.so"},
                     "stdc|gomp|libheddle.so"));
}

TEST(Run, EachPluginKeepsItsOwnBlas) {
  for (const char* report : {"", " --report"})
    EXPECT_TRUE(prints(std::string("heddle run") + report + client + "plugins $BIN/../lib", {"1 2 right"}));
}

TEST(Run, ACallThatItsBlasMakesIsNotCountedAgain) {
  EXPECT_TRUE(prints("LD_PRELOAD=$(ls " HEDDLE_NETLIB_BLAS
                     " $BIN/../lib/libnetlib-blas.so 2>/dev/null) heddle run --report" +
                         client + "by-rows",
                     {"right", "dgemm +cpu +1 "}));
}

TEST(Run, HasEveryFunctionOfNetlib) {
  // Those that end in sub_ are the insides of its CBLAS.
  const std::string names = "names() { nm -D --defined-only $1 | awk '$2 ~ /[TW]/ && $3 !~ /sub_$/ { print $3 }'; }; ";
  EXPECT_TRUE(prints(
      names + "(names $BIN/../lib/libheddle-blas.so | sed p; names " HEDDLE_NETLIB_BLAS ") | sort | uniq -u", {}, "."));
}

TEST(Run, PassesOnArgumentsInputAndStatus) {
  for (const std::string run : {"heddle run -- ", "heddle run --report -- "}) {
    EXPECT_TRUE(exits_saying(run + "printf '<%s>' -- '' 'a b' --report '[1,2]'", 0, "<--><><a b><--report><[1,2]>"));
    EXPECT_TRUE(exits_saying("echo given | " + run + "sh -c 'cat; exit 42'", 42, "given"));
    EXPECT_TRUE(exits_saying(run + "no-such-program", 127, "cannot run 'no-such-program': No such file"));
    EXPECT_TRUE(exits_saying(run + "/dev/null", 126, "Permission denied"));
  }
}

TEST(Run, PassesOnSignalsBothWays) {
  for (const std::string run : {"heddle run -- ", "heddle run --report -- "}) {
    // xargs has a status for a command that a signal killed.
    EXPECT_TRUE(exits_saying("xargs " + run + "sh -c 'kill -USR1 $$' </dev/null", 125, "signal 10"));
    EXPECT_TRUE(exits_saying("f=$(mktemp -u); mkfifo $f; " + run +
                                 "sh -c 'trap \"exit 7\" TERM; echo >$0; while :; do sleep 0.01; done' $f & "
                                 "cat $f; rm $f; kill $!; wait $!",
                             7, ""));
  }
}

TEST(Run, ReportsAfterACrashAndForEveryChild) {
  const Outcome outcome = shell(
      "heddle run --report -- sh -c 'heddle_blas_client products 5 6; heddle_blas_client products 7; kill -KILL $$'; "
      "exit");
  EXPECT_EQ(outcome.status, 128 + 9);
  EXPECT_TRUE(has_pattern(outcome.output, "dgemm +cpu +3 ")) << outcome.output;
  EXPECT_TRUE(prints("heddle run --report -- true", {"no BLAS or cuBLAS call was seen.*statically linked"}));
}

TEST(Run, RefusesBadSettingsBeforeStarting) {
  EXPECT_TRUE(exits_saying("heddle run --device cuda:99 -- echo started", 2, "there is no cuda"));
  EXPECT_TRUE(exits_saying("heddle run --math fast -- true", 2, "'fast'"));
  EXPECT_TRUE(exits_saying("HEDDLE_MEMORY_LIMIT=lots heddle run -- true", 2, "HEDDLE_MEMORY_LIMIT=lots"));
  EXPECT_TRUE(exits_saying("heddle run --panel 0 -- true", 2, "--panel"));
  EXPECT_TRUE(exits_saying("heddle run --report", 2, "name a program"));
  EXPECT_TRUE(exits_saying("heddle run --math ieee -- printenv HEDDLE_MATH", 0, "ieee"));
}

TEST(Run, LeavesTheCoresAsTheyWere) {
  const std::string cores = " grep Cpus_allowed_list /proc/self/status";
  EXPECT_EQ(shell("OMP_PROC_BIND=true heddle run --" + cores).output, shell(cores).output);
}

TEST(Run, WorksFromAFolderWithASpace) {
  EXPECT_TRUE(
      prints("d=\"$(mktemp -d)/a b\"; mkdir -p \"$d/bin\" \"$d/lib\"; cp $BIN/heddle \"$d/bin\"; cp -a "
             "$BIN/../lib/libheddle*.so.* \"$d/lib\"; "
             "\"$d/bin/heddle\" run --report" +
                 client + "products 5; rm -r \"${d%/*}\"",
             {"dgemm +cpu +1 "}, "ERROR"));
}

TEST(Run, DealsOutDevicesByLocalRank) {
  const std::string run = " heddle run --report --device check" + client + "products 9";
  EXPECT_TRUE(prints("OMPI_COMM_WORLD_RANK=7 OMPI_COMM_WORLD_LOCAL_RANK=3 SLURM_LOCALID=0" + run,
                     {R"(heddle\[7\]: dgemm +check:1)"}));
  EXPECT_TRUE(prints("MV2_COMM_WORLD_RANK=4 MV2_COMM_WORLD_LOCAL_RANK=1 MV2_COMM_WORLD_LOCAL_SIZE=2" + run,
                     {R"(heddle\[4\]: dgemm +check:1)"}));
  EXPECT_TRUE(prints("PMI_RANK=6 MPI_LOCALRANKID=2 MPI_LOCALNRANKS=4" + run, {R"(heddle\[6\]: dgemm +check:0)"}));
  EXPECT_TRUE(prints("SLURM_PROCID=5 SLURM_LOCALID=1 SLURM_STEP_TASKS_PER_NODE='2(x3)'" + run,
                     {R"(heddle\[5\]: dgemm +check:1)"}));
  EXPECT_TRUE(prints("PMI_RANK=9 PMI_LOCAL_RANK=1" + run, {R"(heddle\[9\]: dgemm +check:1)"}));
  EXPECT_TRUE(prints("RANK=3 LOCAL_RANK=1 SLURM_PROCID=0 SLURM_LOCALID=0" + run, {R"(heddle\[3\]: dgemm +check:1)"}));
  // So many ranks leave each too little memory.
  EXPECT_TRUE(prints("PMI_RANK=0 MPI_LOCALRANKID=0 MPI_LOCALNRANKS=100000000" + run,
                     {"the memory limit on check:0", "right"}, "error"));
}

#if HEDDLE_BUILT_WITH_CUDA

HEDDLE_SUITE_ON(Cublas, "cuda");

const std::string cublas_client = " --report -- heddle_cublas_client ";

TEST_P(Cublas, TakesEveryFormOnlyWhenForced) {
  EXPECT_TRUE(prints("heddle run --device cuda" + cublas_client + "forms",
                     {"right", "Sgemm_v2 +cuda:0", "Zgemm_v2_64 +cuda:0", "GemmStridedBatchedEx +cuda:0"}, "cuBLAS"));
  EXPECT_TRUE(prints("heddle run" + cublas_client + "forms", {"right", "Sgemm_v2 +cuBLAS"}, "cuda:0"));
}

TEST_P(Cublas, HonoursTheStreamAndThePointerMode) {
  EXPECT_TRUE(prints("heddle run --device cuda" + cublas_client + "order", {"right", "Sgemm_v2 +cuda:0 +1 .*FLOP/s"}));
  EXPECT_TRUE(prints("heddle run --math ieee" + cublas_client + "order", {"right", "Sgemm_v2 +cuBLAS +1 "}));
}

TEST_P(Cublas, HeedsNvidiasSwitches) {
  for (const char* run : {"NVIDIA_TF32_OVERRIDE=1 heddle run", "CUBLAS_EMULATE_SINGLE_PRECISION=0 heddle run"})
    EXPECT_TRUE(prints(run + cublas_client + "order", {"right", "Sgemm_v2 +cuBLAS +1 "}, "cuda:0"));
}

TEST_P(Cublas, AGraphReplaysTheEagerBits) {
  EXPECT_TRUE(prints("heddle run" + cublas_client + "graph", {"right", "Sgemm_v2 +cuda:0 +2 "}, "cuBLAS"));
}

TEST_P(Cublas, LeavesPedanticCallsAndErrorsAlone) {
  EXPECT_TRUE(prints("heddle run --device cuda" + cublas_client + "modes", {"right", "Sgemm_v2 +cuBLAS"}, "cuda:0"));
}

TEST_P(Cublas, TakesAnLtMatmulWithABiasAtMost) {
  EXPECT_TRUE(prints("heddle run --device cuda" + cublas_client + "lt",
                     {"right", "LtMatmul +cuda:0 +2 ", "LtMatmul +cuBLAS +1 "}));
}

const std::string checked_gemm = " heddle bench gemm --size 2048 --verify --rounds 1 --round-seconds 0 ";
const std::string with_vendor = "env -u HEDDLE_KERNEL HEDDLE_VENDOR=auto ";

TEST_P(Cublas, HeddlesOwnUseOfItIsLoggedAndNeverInterposed) {
  EXPECT_TRUE(
      prints(with_vendor + "HEDDLE_LOG=stderr heddle run --device cuda --report --" + checked_gemm + "--type f16",
             {"# cuda:0 cublas", "no BLAS or cuBLAS call was seen"}));
  EXPECT_TRUE(prints("HEDDLE_VENDOR=off" + checked_gemm + "--type f16", {"sm[89]0.half"}, "cublas"));
}

TEST_P(Cublas, NvidiasSwitchGivesHeddleNoSilentTf32) {
  EXPECT_TRUE(prints(with_vendor + checked_gemm + "--math ieee", {"cublas"}));
  EXPECT_TRUE(prints(with_vendor + "NVIDIA_TF32_OVERRIDE=1" + checked_gemm + "--math ieee", {"sm[89]0.fma"}));
}

TEST_P(Cublas, HeddleRunsWithoutIt) {
  EXPECT_TRUE(prints(with_vendor + "LD_PRELOAD=$BIN/../lib/libheddle_test_no_cublas.so" + checked_gemm + "--type f16",
                     {"sm[89]0.half"}));
}

TEST_P(Cublas, CusolverAndHeddleReadEachOthersFactors) {
  const std::string solver = " --report -- heddle_cusolver_client cuda";
  EXPECT_TRUE(prints("heddle run --device cuda" + solver, {"right", "Xgetrf +cuda:0", "Dtrsm_v2 +cuda:0"}, "cuSOLVER"));
  EXPECT_TRUE(prints("heddle run" + solver, {"right", "Xgetrf +cuSOLVER"}, "cuda:0"));
}

TEST(Run, TakesCusolversOrdinaryCallsOnlyWhenForcedOrLarge) {
  const std::string run = "HEDDLE_LOG=1 LD_PRELOAD=$BIN/../lib/libheddle_test_cusolver.so heddle run --report ";
  EXPECT_TRUE(prints(run + "--device check -- heddle_cusolver_client check 1",
                     {"right", "cusolverDnXgeqrf +check:0 +1 ", "cusolverDnDgetrf +cuSOLVER ",
                      "getrs --type f64 --trans T -n 2 --nrhs 1 --lda 3 --ldb 2  # check:0 cusolverDnXgetrs"}));
  EXPECT_TRUE(
      prints("HEDDLE_DEVICE=check " + run + "-- heddle_cusolver_client check 0", {"right"}, "check:0 (cu| )|warning"));
}

TEST(Run, PassesOnACublasCallWithNoGpu) {
  EXPECT_TRUE(prints("heddle run" + cublas_client + "no-handle", {"right", "Sgemm_v2 +cuBLAS +1 "}));
}

TEST(Run, CallsShowAsNvtxRanges) {
  const std::string profiled = "NVTX_INJECTION64_PATH=$BIN/../lib/libheddle_test_profiler.so ";
  EXPECT_TRUE(prints(profiled + "heddle run" + client + "vectors", {"<ddot><zdotc>right"}));
  EXPECT_TRUE(prints(profiled + "HEDDLE_DEVICE=cpu threaded_gemm 8", {"<gemm"}));
}

#endif
#endif

}  // namespace
}  // namespace heddle::test
