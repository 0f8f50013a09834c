#include "bench/options.hpp"

#include <CLI/CLI.hpp>
#include <charconv>

#include "bench/routine.hpp"
#include "bench/table_cases.hpp"

namespace heddle::command {
namespace {

constexpr Index default_edge = 1024;
constexpr Index default_length = Index{1} << 24;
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
  list("--data", o.data, "Random operands of both signs, or positive; or for gemm, hostile ones")
      ->check(CLI::IsMember({"signed", "positive", "graded", "nan"}));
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

bool is_hostile(const std::string& data) { return data == "graded" || data == "nan"; }

bool is_loop_only(const std::string& routine) { return routine == "scal-copy" || routine == "handle"; }

// A batch of products is a loop, and any other batch comes from the table.
bool is_from_table(const Options& o) {
  const bool has_own_code = std::ranges::count(routine_names(), o.routine) != 0 && (!o.batch || o.routine == "gemm");
  return !has_own_code && !is_loop_only(o.routine);
}

// One for each set of names; or one that is absent, if no option asks for a loop.
std::vector<std::optional<Loop>> loops_of(const Options& o) {
  const bool asked =
      o.calls || (o.batch && !is_from_table(o)) || o.min_edge || o.wait_each || o.one_output || !o.names.empty();
  if (!asked && !is_loop_only(o.routine)) return {std::nullopt};
  if (o.routine != "gemm" && !is_loop_only(o.routine)) {
    throw std::invalid_argument("a loop of calls is for gemm, scal-copy or handle");
  }
  if (o.lda || o.ldb || o.ldc || o.incx != 1 || o.incy != 1) throw std::invalid_argument("a loop's operands are dense");
  if (o.routine == "handle" && o.verify) throw std::invalid_argument("a handle has no result to verify");
  std::vector<std::optional<Loop>> loops;
  for (const std::string& names : o.names.empty() ? std::vector<std::string>{"native"} : o.names) {
    loops.emplace_back(
        Loop{o.calls.value_or(1), o.batch.value_or(1), o.min_edge, o.wait_each, o.one_output, names == "rocblas"});
  }
  return loops;
}

Case case_of(const Options& o, Type type, Index size, char transa, char transb) {
  Case c{.routine = o.routine, .type = type, .n = o.n.value_or(size), .incx = o.incx, .incy = o.incy};
  // Scaling by 1 does nothing, and by -1 keeps the data's size over many calls.
  c.alpha = o.alpha.value_or(c.is_product() ? 1 : -1);
  if (!c.is_product()) return c;
  c.m = o.m.value_or(size);
  c.k = o.k.value_or(size);
  c.transa = transa;
  c.transb = transb;
  c.lda = o.lda.value_or(std::max<Index>(1, transa == 'N' ? c.m : c.k));
  c.ldb = o.ldb.value_or(std::max<Index>(1, transb == 'N' ? c.k : c.n));
  c.ldc = o.ldc.value_or(std::max<Index>(1, c.m));
  c.beta = o.beta;
  return c;
}

void add_cases(std::vector<Case>& cases, const Options& o, Type type, const std::string& data, Index size) {
  for (const std::string& transa : o.transa) {
    for (const std::string& transb : o.transb) {
      cases.push_back(case_of(o, type, size, transa[0], transb[0]));
      if (data == "positive") cases.back().signs = oracle::Signs::positive;
      if (is_hostile(data)) cases.back().spoiling = data == "nan" ? Spoiling::nan : Spoiling::graded;
    }
  }
}

std::vector<Case> calls_of(const Options& o) {
  if (is_from_table(o)) return table_cases(o);
  Index default_size = Case{o.routine}.is_product() ? default_edge : default_length;
  if (o.routine == "handle") default_size = 1;
  std::vector<Case> cases;
  for (const std::string& type : o.types) {
    for (const std::string& data : o.data) {
      for (const Index size : o.sizes.empty() ? std::vector{default_size} : o.sizes) {
        add_cases(cases, o, type_named(type), data, size);
      }
    }
  }
  return cases;
}

}  // namespace

void add_options(CLI::App& command, Options& o) {
  std::vector<std::string> routines = table_names();
  routines.insert(routines.end(), {"scal-copy", "handle"});
  command.add_option("routine", o.routine, "The routine, or a whole level")->check(CLI::IsMember(routines));
  command.add_option("--cases", o.cases,
                     "A log, rocblas-bench lines or a CSV of shapes; the other options fill its gaps");
  add_call_options(command, o);
  add_loop_options(command, o);
  command.add_option("--device", o.device, "auto, cpu, cuda, cuda:N or check; by default HEDDLE_DEVICE");
  command.add_option("--math", o.math, "auto, ieee or tf32; by default HEDDLE_MATH");
  command.add_option("--threads", o.threads, "Threads that call at once, each with a handle, a stream and an output")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::Range(1, most_threads));
  command.add_flag("--verify", o.verify, "Check the result in higher precision");
  command.add_option("--vs", o.peer, "A peer to time in the same run")
      ->check(CLI::IsMember({"cublas", "cublas-emulated", "host", "memcpy", "resident", "alone"}));
  command.add_option("--rounds", o.rounds, "Turns that heddle and the peer each get; by default 2")
      ->check(CLI::Range(1, 10000));
  command
      .add_option("--round-seconds", o.round_seconds, "The length of a turn; by default 2 on a GPU, and 0.5 on the CPU")
      ->check(CLI::Range(0.0, 60.0));
  command.add_option("--format", o.format, "The form of the report")->check(CLI::IsMember({"table", "csv", "json"}));
  command.footer(
      "Types, sizes, transposes, data, memories, placements, names and threads take lists, such as --type f16,f32.\n"
      "Exit status: 0 for success, 1 for a wrong result, 2 for any other failure.");
}

std::vector<Case> cases_of(const Options& o) {
  const auto has_range = [](const std::string& type) {
    return size_of(type_named(type)) > 2 && type_named(type) != Type::i32;
  };
  if (std::ranges::any_of(o.data, is_hostile) &&
      (o.routine != "gemm" || loops_of(o).front() || !std::ranges::all_of(o.types, has_range) ||
       o.memories != std::vector<std::string>{"device"})) {
    throw std::invalid_argument("--data graded and nan are for a lone gemm on device memory, in f32, f64, c32 or c64");
  }
  std::vector<Case> cases = calls_of(o);
  const auto vary = [&](auto member, const auto& values) {
    std::vector<Case> all;
    for (Case& c : cases) {
      for (const auto& value : values) {
        c.*member = value;
        all.push_back(c);
      }
    }
    cases = std::move(all);
  };
  vary(&Case::memory, o.memories);
  vary(&Case::placement, o.placements);
  vary(&Case::loop, loops_of(o));
  vary(&Case::threads, o.threads);
  vary(&Case::math, std::array{o.math});
  return cases;
}

}  // namespace heddle::command
