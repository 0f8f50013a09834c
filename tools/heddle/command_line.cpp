#include "command_line.hpp"

#include <CLI/CLI.hpp>
#include <charconv>
#include <cmath>
#include <heddle/device.hpp>

#include "bench/table_cases.hpp"
#include "faces/preload/panel.hpp"

namespace heddle::command {
namespace {

constexpr int most_calls = 1 << 24;
constexpr int most_threads = 1024;

// CLI11 alone would read 010 as octal, and clamp a number that is too large.
CLI::Validator decimal() {
  const auto normalise = [](std::string& given) -> std::string {
    Index value = 0;
    const char* end = given.data() + given.size();
    const auto parsed = std::from_chars(given.data(), end, value);
    if (parsed.ec != std::errc{} || parsed.ptr != end)
      return "'" + given + "' is not a whole number that fits in 64 bits";
    given = std::to_string(value);
    return {};
  };
  return {normalise, ""};
}

// CLI11's own range lets NaN through.
CLI::Validator within(double least, double most) {
  const auto is_number = [](const std::string& given) {
    return std::isnan(std::strtod(given.c_str(), nullptr)) ? "'" + given + "' is not a number" : "";
  };
  return CLI::Range(least, most) & CLI::Validator(is_number, "");
}

void add_call_options(CLI::App& command, Options& o) {
  const auto list = [&](const char* name, auto& values, const char* help) {
    return command.add_option(name, values, help)->delimiter(',')->allow_extra_args(false);
  };
  const auto number = [&](const char* name, auto& value, const char* help) {
    command.add_option(name, value, help)->transform(decimal());
  };
  const CLI::IsMember transposes({"N", "T", "C"}, CLI::ignore_case);
  list("--type", o.types, "f16, bf16, f32 (the default), f64, c32, c64, i8 or i32");
  list("--size", o.sizes, "Sets those of m, n and k that are not given")->transform(decimal());
  number("-m", o.m, "Rows of C");
  number("-n", o.n, "Columns of C, or the length of the vectors");
  number("-k", o.k, "Terms in each sum");
  number("--nrhs", o.nrhs, "A solver's right-hand sides; by default 1");
  list("--transa,--trans", o.transa, "Whether A is stored transposed")->transform(transposes);
  list("--transb", o.transb, "Whether B is stored transposed")->transform(transposes);
  command.add_option("--uplo", o.uplo, "The stored triangle")->transform(CLI::IsMember({"L", "U"}, CLI::ignore_case));
  command.add_option("--side", o.side, "The side that A is on")->transform(CLI::IsMember({"L", "R"}, CLI::ignore_case));
  command.add_option("--diag", o.diag, "U for a unit diagonal")->transform(CLI::IsMember({"N", "U"}, CLI::ignore_case));
  number("--kl", o.kl, "A band's diagonals below the main one");
  number("--ku", o.ku, "And above it");
  number("--lda", o.lda, "A's leading dimension; by default its rows as stored");
  number("--ldb", o.ldb, "B's leading dimension");
  number("--ldc", o.ldc, "C's leading dimension");
  number("--incx", o.incx, "x's increment");
  number("--incy", o.incy, "y's increment");
  command.add_option("--alpha", o.alpha, "By default 1 for gemm, and -1 for vectors");
  command.add_option("--beta", o.beta, "By default 0");
  list("--memory", o.memories, "Where gemm's operands lie")
      ->check(CLI::IsMember({"device", "pageable", "pinned", "shared"}));
  list("--placement", o.placements, "Where a call on host memory runs")
      ->check(CLI::IsMember({"auto", "cpu", "gpu", "both"}));
  list("--data", o.data,
       "Random operands of both signs, or positive; or for gemm and the factorisations, hostile or structured ones")
      ->check(CLI::IsMember(data_names()));
  command.add_flag("--prepared", o.prepared, "heddle's gemm takes a B that was prepared before the timing");
}

void add_loop_options(CLI::App& command, Options& o) {
  const auto count = [&](const char* name, auto& value, const char* help) {
    command.add_option(name, value, help)->transform(decimal())->check(CLI::Range(1, most_calls));
  };
  count("--calls", o.calls, "Calls by each thread, on separate operands, before one wait");
  count("--batch", o.batch, "Items in each call's strided batch");
  count("--min-edge", o.min_edge, "Draw each call's sizes from here up to m, n and k");
  command.add_flag("--wait-each", o.wait_each, "Wait after each call");
  command.add_flag("--one-output", o.one_output, "All of a thread's calls update one C");
  command.add_option("--names", o.names, "Call by the native names (the default) or rocBLAS's")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember({"native", "rocblas"}));
}

void add_bench_options(CLI::App& command, Options& o) {
  std::vector<std::string> routines = table_names();
  routines.insert(routines.end(), {"scal-copy", "handle"});
  command.add_option("routine", o.routine, "The routine, a whole level, or all the solvers")
      ->check(CLI::IsMember(routines));
  command.add_option("--cases", o.cases,
                     "A log, rocblas-bench lines or a CSV of shapes; the other options fill its gaps");
  add_call_options(command, o);
  add_loop_options(command, o);
  command.add_option("--device", o.device, "auto, cpu, cuda[:N], hip[:N] or check; by default HEDDLE_DEVICE");
  command.add_option("--math", o.math, "auto, ieee or tf32; by default HEDDLE_MATH");
  command.add_option("--threads", o.threads, "Threads that call at once, each with a handle, a stream and an output")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::Range(1, most_threads));
  command.add_flag("--verify", o.verify, "Check the result in higher precision");
  command.add_option("--vs", o.peer, "A peer to time in the same run")
      ->check(CLI::IsMember({"cublas", "cublas-emulated", "cusolver", "host", "memcpy", "resident", "alone"}));
  command.add_option("--rounds", o.rounds, "Rounds that heddle and the peer each get; by default 2")
      ->check(CLI::Range(1, 10000));
  command
      .add_option("--round-seconds", o.round_seconds,
                  "The length of a round; by default 2 on a GPU, and 0.5 on the CPU")
      ->check(within(0, 60));
  command.add_option("--format", o.format, "The form of the report")->check(CLI::IsMember({"table", "csv", "json"}));
  command.footer(
      "Types, sizes, transposes, data, memories, placements, names and threads take lists, such as --type f16,f32.\n"
      "Exit status: 0 for success, 1 for a wrong result, 2 for any other failure.");
}

const CLI::App* add_run(CLI::App& app, RunOptions& o) {
  CLI::App* run = app.add_subcommand("run", "Run a program with its BLAS, LAPACK, cuBLAS and cuSOLVER calls on heddle");
  run->add_option("--device", o.device,
                  "auto, cpu, or one that takes even the smallest calls: cuda[:N], hip[:N] or check");
  run->add_option("--math", o.math, "auto, ieee or tf32; by default HEDDLE_MATH");
  run->add_option("--panel", o.panel, "The width of ScaLAPACK's panels; a GPU needs 1024 or more")
      ->check(CLI::Range(1, heddle::preload::widest_panel));
  run->add_flag("--report", o.report, "At the end, print each routine's calls, time and rate, and where it ran");
  run->add_option("program", o.program, "The program and its arguments, after --");
  return run;
}

const CLI::App* add_soak(CLI::App& bench, SoakOptions& o) {
  CLI::App* soak = bench.add_subcommand("soak", "Make random calls from many threads, check each, and watch memory");
  soak->add_option("--device", o.device, "auto, cpu, cuda[:N], hip[:N] or check; by default HEDDLE_DEVICE");
  soak->add_option("--threads", o.threads, "By default 8")->transform(decimal())->check(CLI::Range(1, most_threads));
  soak->add_option("--seconds", o.seconds, "By default 30")->check(within(0, 1e7));
  soak->add_option("--repeat", o.repeat_seconds, "Runs each burst again, unchecked, for so many seconds")
      ->check(within(0, 1e7));
  soak->add_option("--stall", o.stall_seconds, "Fails, and names the calls, if no thread moves on for so many seconds")
      ->check(within(0.1, 1e7));
  soak->add_option("--size", o.size, "The longest edge of a matrix; by default 4096 on a GPU, and 256 elsewhere")
      ->transform(decimal())
      ->check(CLI::Range(1, 1 << 15));
  soak->add_option("--seed", o.seed, "Repeats each thread's calls")
      ->transform(decimal())
      ->check(CLI::NonNegativeNumber);
  soak->add_option("--format", o.format, "The form of the report")->check(CLI::IsMember({"table", "csv"}));
  for (CLI::Option* option : bench.get_options()) soak->excludes(option);
  soak->footer("Exit status: 0 for success, 1 for a wrong result, 2 for any other failure.");
  return soak;
}

}  // namespace

Request read_command_line(int argc, char** argv) {
  CLI::App app("A BLAS for threaded programs with a GPU.", "heddle");
  app.set_version_flag("--version", std::string(version()));
  app.require_subcommand(1);
  const CLI::App* info = app.add_subcommand("info", "Show the devices and the host BLAS, and why a GPU is unusable");
  Options options;
  CLI::App& bench = *app.add_subcommand("bench", "Time a routine, beside a peer, and check its result");
  add_bench_options(bench, options);
  SoakOptions soak_options;
  const CLI::App* soak = add_soak(bench, soak_options);
  RunOptions run_options;
  const CLI::App* run = add_run(app, run_options);
  // CLI11 would split or drop some of the program's arguments.
  const bool runs = argc > 1 && argv[1] == std::string_view("run");
  char** own_end = runs ? std::find(argv, argv + argc, std::string_view("--")) : argv + argc;
  try {
    app.parse(static_cast<int>(own_end - argv), argv);
  } catch (const CLI::ParseError& error) {
    return Answered{app.exit(error) == 0};
  }
  if (own_end != argv + argc) run_options.program.insert(run_options.program.end(), own_end + 1, argv + argc);
  if (run->parsed()) return run_options;
  if (soak->parsed()) return soak_options;
  if (info->parsed()) return Info{};
  return options;
}

}  // namespace heddle::command
