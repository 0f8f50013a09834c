#include <algorithm>
#include <nlohmann/json.hpp>

#include "process/shell.hpp"
#include "support/on_device.hpp"

namespace heddle::test {
namespace {

HEDDLE_SUITE(Bench);

const std::string quick = " --rounds 1 --round-seconds 0.001";

nlohmann::json records_of(const std::string& arguments) {
  const Outcome outcome = shell("heddle bench " + arguments + quick + " --verify --format json");
  EXPECT_EQ(outcome.status, 0) << outcome.output;
  return nlohmann::json::parse(outcome.output);
}

TEST_P(Bench, ReportsAVerifiedThreadedProduct) {
  const auto records = records_of("gemm --type f32 -m 301 -n 203 -k 517 --threads 4 --device " + GetParam());
  ASSERT_EQ(records.size(), 1U);
  const auto& record = records[0];
  EXPECT_EQ(record["device"], device().properties().name);
  EXPECT_EQ(record["verified"], true);
  EXPECT_GT(record["error"], 0);
  EXPECT_LT(record["share_of_bound"], 1);
  EXPECT_NEAR(record["rate"].get<double>() * record["seconds"].get<double>(), 4 * 2e-9 * 301 * 203 * 517, 1e-9);
  EXPECT_TRUE(record["ratio"].is_null());
}

TEST_P(Bench, SaysWhenBIsPrepared) {
  const auto records = records_of("gemm --size 90 --transb T --prepared --device " + GetParam());
  ASSERT_EQ(records.size(), 1U);
  EXPECT_EQ(records[0]["verified"], true);
  EXPECT_TRUE(records[0]["kernel"].get<std::string>().ends_with("+prepared"));
  EXPECT_EQ(shell("heddle bench scal --prepared").status, 2);
}

TEST_P(Bench, ACallShorterThanAMicrosecondHasATimeAndARate) {
  const Outcome outcome =
      shell("heddle bench level1 --type f32,f64 --size 1,2,3 --rounds 1 --round-seconds 0 --format json --device " +
            GetParam());
  ASSERT_EQ(outcome.status, 0) << outcome.output;
  const auto records = nlohmann::json::parse(outcome.output);
  EXPECT_GT(records.size(), 50U);
  for (const auto& record : records) EXPECT_TRUE(record["seconds"] > 0 && record["rate"].is_number()) << record;
}

TEST_P(Bench, TimesLoopsOfSmallCalls) {
  const std::string command = "HEDDLE_DEVICE=" + GetParam() + " heddle bench --verify --format json" + quick +
                              " --names native,rocblas --threads 1,3" + (on_cuda() ? " --vs cublas " : " ");
  for (const char* arguments :
       {"gemm --type f64,c32 --size 20 --min-edge 4 --calls 50 --transa C --beta 2",
        "gemm --size 9 --batch 5 --calls 10 --wait-each", "gemm --size 9 --calls 50 --one-output --transb T --beta 1",
        "scal-copy -n 99 --calls 50"}) {
    const Outcome outcome = shell(command + arguments);
    ASSERT_EQ(outcome.status, 0) << outcome.output;
    const auto records = nlohmann::json::parse(outcome.output);
    EXPECT_GE(records.size(), 4U);
    for (const auto& record : records) {
      EXPECT_EQ(record["verified"], true) << record;
      EXPECT_NEAR(record["rate"].get<double>() * record["seconds"].get<double>(), 50e-6 * record["threads"].get<int>(),
                  1e-12);
    }
  }
  EXPECT_TRUE(exits_saying("heddle bench handle --device " + GetParam() + quick, 0, "M/s"));
  EXPECT_TRUE(exits_saying("heddle bench trsm --calls 5", 2, "a loop of calls is for gemm"));
  EXPECT_TRUE(exits_saying("heddle bench gemm --calls 5 --one-output", 2, "needs --transb T"));
}

TEST_P(Bench, TimesAProductOnHostMemory) {
  const std::string product = "gemm --type f64 --beta 2 --memory pageable,pinned --placement auto,gpu --device " +
                              GetParam() + (on_fibers() ? " --size 90" : " --size 300");
  for (const char* peer : {" --vs alone", " --vs cublas", " --vs resident"}) {
    const auto records = records_of(product + peer);
    EXPECT_EQ(records.size(), 4U);
    for (const auto& record : records)
      EXPECT_TRUE(record["verified"] == true && record["peer_verified"] == true) << record;
    if (!on_cuda()) break;
  }
}

TEST_P(Bench, FactorsHardMatrices) {
  for (const std::string routine : {"getrf", "potrf", "geqrf"}) {
    const auto records =
        records_of(routine + " --type f32,c64 --size 70 --data graded,hilbert,gaussian --device " + GetParam());
    ASSERT_EQ(records.size(), 6U);
    EXPECT_EQ(records[1]["data"], "hilbert");
    EXPECT_NE(records[1]["error"], records[2]["error"]);
    for (const auto& record : records) EXPECT_EQ(record["verified"], true) << record;
  }
  const Outcome refused = shell("heddle bench gemm --data hilbert");
  EXPECT_EQ(refused.status, 2);
  EXPECT_NE(refused.output.find("is for getrf, potrf and geqrf"), std::string::npos) << refused.output;
}

TEST_P(Bench, ThePeerGivesTheSameAnswers) {
  const std::string where = " --device " + GetParam() + (on_cuda() ? " --vs cublas" : " --vs host");
  if (!on_cuda() && host_blas().path.empty()) GTEST_SKIP() << host_blas().description;
  for (const char* arguments :
       {"gemm --type f16,bf16,f32,f64,c32,c64 --size 48 -k 40 --transa n,C --transb N,T --lda 56 --alpha 2 --beta -1",
        "gemm --type i8 --size 48 --transa T", "scal --type f32,c64 -n 1000 --incx 2", "copy -n 1000 --incy -1",
        "axpy --type f64 -n 1000 --incx -3"}) {
    for (const auto& record : records_of(arguments + where)) {
      EXPECT_EQ(record["verified"], true) << record;
      EXPECT_EQ(record["peer_verified"], true) << record;
      EXPECT_DOUBLE_EQ(record["ratio"], record["rate"].get<double>() / record["peer_rate"].get<double>());
    }
  }
}

TEST_P(Bench, RunsAndChecksEveryRoutine) {
  if (host_blas().path.empty()) GTEST_SKIP() << host_blas().description;
  const std::string rest = " --type f32,f64,c32,c64 --size 40 --kl 3 --ku 2 --device " + GetParam();
  const bool has_wrong_rotg = !on_cuda() && host_blas().description.starts_with("OpenBLAS 0.3.26");
  for (const char* level : {"level1", "level2", "level3", "solvers"}) {
    const char* vendor = std::string_view(level) == "solvers" ? " --vs cusolver" : " --vs cublas";
    const auto records = records_of(level + rest + (on_cuda() ? vendor : " --vs host"));
    EXPECT_GT(records.size(), 30U);
    for (const auto& record : records) {
      EXPECT_EQ(record["verified"], true) << record;
      // This shows that the peer got the same call. OpenBLAS's dsdot rounds its products to f32, and the complex
      // rotg of its release 0.3.26 loses the imaginary part of r.
      const bool is_complex_rotg = record["routine"] == "rotg" && record["type"].get<std::string>().starts_with('c');
      const bool is_known_wrong = record["routine"] == "dsdot" || (is_complex_rotg && has_wrong_rotg);
      EXPECT_TRUE(record["peer_verified"] != false || is_known_wrong) << record;
    }
  }
}

TEST_P(Bench, ASoakChecksEveryCall) {
  const Outcome outcome =
      shell("heddle bench soak --threads 4 --seconds 2 --stall 60 --size 96 --seed 1 --device " + GetParam());
  EXPECT_EQ(outcome.status, 0) << outcome.output;
  EXPECT_NE(outcome.output.find(" routines, 0 wrong."), std::string::npos) << outcome.output;
}

TEST_P(Bench, ASoakChecksABurstBeforeItsRepeatsOverwriteIt) {
  const Outcome outcome =
      shell("heddle bench soak --threads 4 --seconds 0 --repeat 0.02 --size 48 --seed 2 --device " + GetParam());
  EXPECT_EQ(outcome.status, 0) << outcome.output;
  EXPECT_NE(outcome.output.find(" repeats, not checked\n"), std::string::npos) << outcome.output;
}

TEST(Command, ASoakNoticesAWrongResult) {
  EXPECT_TRUE(
      exits_saying("HEDDLE_HOST_BLAS=$BIN/../lib/libheddle_wrong_blas.so heddle bench soak --device cpu --seed 1"
                   " --size 32 --seconds 0 --threads 8",
                   1, "heddle: wrong result in "));
}

TEST(Command, ASoakThatStallsNamesTheCall) {
  const Outcome outcome = shell(
      "HEDDLE_HOST_BLAS=$BIN/../lib/libheddle_stuck_blas.so heddle bench soak --device cpu --seed 1 --size 32"
      " --threads 2 --seconds 30 --stall 3");
  EXPECT_EQ(outcome.status, 2) << outcome.output;
  for (const char* words :
       {"heddle: no thread has moved on for 3 s\n", " is inside the last of these calls, with math=", "seed="})
    EXPECT_NE(outcome.output.find(words), std::string::npos) << outcome.output;
}

TEST(Command, CsvHasAHeaderAndALineForEachCase) {
  const Outcome outcome = shell("heddle bench copy --size 10,20 --device cpu --vs memcpy --format csv" + quick);
  EXPECT_TRUE(outcome.output.starts_with("routine,type,")) << outcome.output;
  EXPECT_EQ(std::ranges::count(outcome.output, '\n'), 3);
  EXPECT_NE(outcome.output.find("\ncopy,f32,,,,20,"), std::string::npos);
}

TEST(Command, ProgressShowsOnATerminalAlone) {
  const std::string bench = "heddle bench gemm --size 8 --device cpu" + quick;
  EXPECT_EQ(shell(bench).output.find("round 1"), std::string::npos);
  EXPECT_TRUE(exits_saying("script -qec '" + bench + "' /dev/null </dev/null", 0, "8x8x8: round 1 of 1"));
}

TEST(Command, AWrongResultGivesStatusOne) {
  EXPECT_TRUE(
      exits_saying("HEDDLE_HOST_BLAS=$BIN/../lib/libheddle_wrong_blas.so heddle bench gemm --type f64 --size 8"
                   " --device cpu --verify" +
                       quick,
                   1, "wrong result in gemm f64 NN 8x8x8: 64 of 64"));
}

TEST(Command, ThePeerMayReturnComplexNumbersAsIntelsFortranDoes) {
  for (const char* type : {"c32", "c64"}) {
    EXPECT_TRUE(
        exits_saying("HEDDLE_HOST_BLAS=$BIN/../lib/libheddle_intel_blas.so heddle bench dotu --size 100"
                     " --device cpu --vs host --verify" +
                         quick + " --type " + type,
                     0, "host BLAS"));
  }
}

TEST(Command, BadInputIsRefusedWithItsCause) {
  const auto refused = [](const std::string& arguments, const std::string& words) {
    return exits_saying("CUDA_VISIBLE_DEVICES= heddle bench " + arguments, 2, words);
  };
  EXPECT_TRUE(refused("gemm -m 64 --lda 3", "lda is 3, but A has 64 rows"));
  EXPECT_TRUE(refused("gemm -m -5", "A is -5 by 1024; a size cannot be negative"));
  EXPECT_TRUE(refused("gemm -m 1.5", "'1.5' is not a whole number"));
  EXPECT_TRUE(refused("gemm --type f128", "unknown type 'f128'"));
  EXPECT_TRUE(refused("gemm --size 30000000", "out of memory: cannot allocate 3.2 PiB"));
  EXPECT_TRUE(refused("gemm --device cuda", "there is no cuda device: "));
  EXPECT_TRUE(refused("gemm --vs cublas", "--vs cublas needs a cuda device"));
  EXPECT_TRUE(refused("gemm --type i32 --alpha 0.5", "needs a whole number"));
  EXPECT_TRUE(refused("soak --seconds nan", "'nan' is not a number"));
  EXPECT_TRUE(refused("soak --threads 0", "not in range"));
  EXPECT_TRUE(refused("--type f64 soak", "excludes"));
  EXPECT_TRUE(refused("geev", "geev not in"));
  EXPECT_TRUE(refused("hemv --type f32", "hemv has no form for f32"));
  EXPECT_TRUE(refused("trsm --lda 3", "lda is 3, but A has"));
}

TEST(Command, InfoNamesTheDevicesAndSaysWhyThereIsNoGpu) {
  EXPECT_TRUE(exits_saying("heddle info", 0, Device::cpu().properties().model));
  EXPECT_TRUE(exits_saying("CUDA_VISIBLE_DEVICES= heddle info", 0, "no GPU: "));
  EXPECT_TRUE(exits_saying("HEDDLE_HOST_BLAS=none heddle info", 0, "HEDDLE_HOST_BLAS is 'none'"));
  EXPECT_TRUE(exits_saying("HEDDLE_MATH=ieee heddle info", 0, "math    ieee"));
}

}  // namespace
}  // namespace heddle::test
