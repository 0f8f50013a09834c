#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <regex>

#include "process/shell.hpp"

namespace heddle::test {
namespace {

using namespace std::string_literals;

// The calls that `heddle bench --cases` ran, one to a line; or its complaint.
std::string replay_with_warnings(const std::string& bytes, const std::string& options = "") {
  const auto path = std::filesystem::temp_directory_path() / ("heddle-cases-" + std::to_string(getpid()));
  std::ofstream(path, std::ios::binary) << bytes;
  const Outcome outcome = shell("heddle bench --device cpu --verify --rounds 1 --round-seconds 0 --cases " +
                                path.string() + options + " | sed '1d; s/  .*//'");
  std::filesystem::remove(path);
  return outcome.output;
}

std::string replay(const std::string& bytes, const std::string& options = "") {
  return std::regex_replace(replay_with_warnings(bytes, options), std::regex("heddle: warning.*\n"), "");
}

TEST(Cases, LeavesNothingOutInSilence) {
  const auto left_out = [](int line, const std::string& what) {
    return "heddle: warning: left out, first on line " + std::to_string(line) + ": " + what + "\n";
  };
  EXPECT_EQ(replay_with_warnings("```\nlayer,m,n,k\n#1,2,3,4\n#old,5,5,5\n# a remark\nTotal,2,3,4\n```\n"),
            left_out(6, "a row of totals") + left_out(4, "a row that starts with #") + left_out(3, "the column layer") +
                "gemm f32 NN 2x3x4\n");
  EXPECT_EQ(replay_with_warnings("axpy -n 5\naxpy -n 5\naxpy -n 0\n"),
            left_out(3, "a call with no work") + left_out(2, "a repeated call") + "axpy f32 5\n");
  const std::string mixed =
      "rocblas-bench -f gemm_ex -m 2 -n 3 -k 4 --a_type f16_r --b_type f16_r --compute_type f32_r ";
  EXPECT_EQ(replay_with_warnings(mixed + "--d_type f16_r"), "gemm f16 NN 2x3x4\n");
  EXPECT_EQ(replay_with_warnings("rocblas_create_handle,atomics_allowed\n" + mixed + "--d_type f32_r"),
            left_out(1, "a line of rocBLAS's trace, whose calls ROCBLAS_LAYER=2 logs as cases") +
                left_out(2, "the option --d_type") + "gemm f16 NN 2x3x4\n");
  EXPECT_TRUE(
      exits_saying("echo rocblas-bench -f gemm --math_mode 1 | heddle bench --device cpu --round-seconds 0 "
                   "--format csv --cases -",
                   0, ",tf32,"));
}

TEST(Cases, ReadsATableHoweverItWasSaved) {
  for (const std::string& table : {
           "m,n,k,type,transa\n8,9,10,f64,T\n"s,
           "\xef\xbb\xbf M ; N;K;Type;Trans A;alpha\r\n;;;;;\r\n\r\n8;9,00;10;F64;t;1,5\r\n"s,
           "My shapes, 2026\n\nsource,m,n,k,precision,transposeA\n\"LU, \"\"late\"\"\nupdate\",8,9,10.0,double,T"s,
           "m\tn\tk\tfunction\ttrans\r8\t9\t10\tDGEMM\tT\rm\tn\tk\tfunction\ttrans\r"s,
       }) {
    EXPECT_EQ(replay(table), "gemm f64 TN 8x9x10\n") << table;
  }
  EXPECT_EQ(replay("\xff\xfes\0i\0z\0e\0\n\0007\0"s, " --type f32,c32"), "gemm f32 NN 7x7x7\ngemm c32 NN 7x7x7\n");
}

TEST(Cases, ReadsRocblasBenchLines) {
  EXPECT_EQ(
      replay("# from a log\n./rocblas-bench -f gemm_strided_batched_ex --transposeB T -m 8 -n 9 -k 10 --alpha -1 "
             "--a_type bf16_r "
             "--lda 16 --stride_a 160 --d_type bf16_r --compute_type f32_r --batch_count 3 --atomics_not_allowed -i 5\n"
             "ROCBLAS_LAYER=2 rocblas-bench -f trsm_batched -r f64_c --side=R -m 4 -n 5 --batch_count 2\nrocblas-bench "
             "-f dot -r z\n"),
      "gemm bf16 NT 8x9x10, batch of 3\ntrsm c64 RUNN 4x5, batch of 2\ndotu c64 128\n");
}

TEST(Cases, RunsARepeatedLineOnceAndSkipsEmptyCalls) {
  EXPECT_EQ(replay("axpy -n 5 --alpha 2\naxpy -n 5 --alpha -3  # cpu\naxpy -n 0\nheddle bench syrk -n 3 -k 2\n"),
            "axpy f32 5\nsyrk f32 LN 3x2\n");
}

TEST(Cases, RefusesABadLineByNumberBeforeRunningAny) {
  const std::vector<std::pair<std::string, std::string>> refusals{
      {"m,n,k\n1,2,3\n\n1,x,3\n", "line 4: n is 'x', but must be a whole number"},
      {"m;n;k\n1.000;2;3\n", "line 2: m is '1.000', but must be a whole number, with no thousands separator"},
      {"m,n,k\n1,000,2,3\n", "line 2: it has more cells than the header on line 1"},
      {"m,n,k\n1,2,3,,\"\n\",4,\"\n\"\n", "line 2: it has more cells than the header on line 1"},
      {"m,n,k\n1,2\n", "line 2: gemm needs k"},
      {"m,n,k,M\n1,2,3,4\n", "line 2: m is given twice"},
      {"m,n,k\n1,2,\"3\n", "line 2: a quotation mark is not closed"},
      {"\n1,2,3\n", "line 2: it is not a command line, and no header follows"},
      {"gemm --size 4\ngemm --size 4 --lda 3\n", "line 2: gemm: lda is 3"},
      {"gemm --size 4 --fast\n", "line 1: there is no option --fast"},
      {"gemm -m -4 --size 4\n", "line 1: -m is '-4', but must be 0 or more"},
      {"rocblas-bench -f geev\n", "line 1: -f is 'geev', but must be a routine that heddle has"},
      {"gemm --size 4\n" + std::string(5000, 'x'), "line 2: it is longer than the limit of 4096 bytes"},
      {"m,n,k\n", "has no case"},
  };
  for (const auto& [text, complaint] : refusals) {
    const std::string output = replay(text);
    EXPECT_TRUE(output.find(complaint) != std::string::npos && output.find("f32") == std::string::npos) << output;
  }
  EXPECT_TRUE(exits_saying("heddle bench --cases /dev/zero", 2, "over the limit of 64 MiB"));
  EXPECT_TRUE(
      exits_saying("(echo size; seq 10001) | heddle bench --cases -", 2, "line 10002: it passes the limit of 10000"));
  EXPECT_TRUE(exits_saying("heddle bench --cases /missing", 2, "/missing: No such file"));
}

// Users keep their logs and files of cases. The release wrote calls.log, and read these files as the expected calls.
TEST(Cases, FilesOfFormatOneReadAsTheyDidInTheRelease) {
  const Outcome outcome = shell("cd '" HEDDLE_STORED
                                "' && for file in format-1/*; do heddle bench --device cpu --verify --rounds 1 "
                                "--round-seconds 0 --format csv --cases $file 2>/dev/null | sed 1d | cut -d, "
                                "-f1-20,22,39,44; done | diff - format-1.expected");
  EXPECT_EQ(outcome.status, 0) << outcome.output;
}

TEST(Cases, TheLogOfEveryRoutineReplaysAsTheSameCalls) {
  const std::string bench = "heddle bench --device cpu --rounds 1 --round-seconds 0 --format csv ";
  // The fields that describe a call, but for rscal and dsdot, which are logged as the routines that they are cases of.
  const std::string calls = " | cut -d, -f1-19 | grep -v -e rscal -e ^dsdot -e ^sdsdot | sort -u";
  const std::string log_and_replay =
      " --type f32,c64 -m 7 -n 6 -k 3 --kl 1 --ku 2 --transb T --side R --uplo U --diag U "
      "--incx 2 --incy -3 --alpha 2 --beta 3 2>/tmp/heddle-log-$$" +
      calls + "; echo; " + bench + "--cases /tmp/heddle-log-$$ 2>/dev/null" + calls + "; rm /tmp/heddle-log-$$";
  for (const char* level : {"level1", "level2", "level3", "solvers"}) {
    const Outcome first = shell(("HEDDLE_LOG=stderr " + bench).append(level).append(log_and_replay));
    const std::size_t gap = first.output.find("\n\n");
    ASSERT_GT(gap, 500U) << first.output;
    EXPECT_EQ(first.output.substr(0, gap + 1), first.output.substr(gap + 2));
  }
}

}  // namespace
}  // namespace heddle::test
