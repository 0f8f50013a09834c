#include <CLI/CLI.hpp>
#include <cstdio>
#include <heddle/device.hpp>
#include <new>

#include "bench/bench.hpp"
#include "bench/options.hpp"
#include "faces/preload/protocol.hpp"
#include "info.hpp"
#include "run/run.hpp"

namespace {

enum ExitStatus { success = 0, wrong_result = 1, refused = 2 };

using namespace heddle::command;

const CLI::App* add_run(CLI::App& app, RunOptions& o) {
  CLI::App* run = app.add_subcommand("run", "Run a program with its BLAS and cuBLAS calls on heddle");
  run->add_option("--device", o.device, "auto, cpu, or one that takes even the smallest calls: cuda, cuda:N or check");
  run->add_option("--math", o.math, "auto, ieee or tf32; by default HEDDLE_MATH");
  run->add_option("--panel", o.panel, "The width of ScaLAPACK's panels; a GPU needs 1024 or more")
      ->check(CLI::Range(1, heddle::preload::widest_panel));
  run->add_flag("--report", o.report, "At the end, print each routine's calls, time and rate, and where it ran");
  run->add_option("program", o.program, "The program and its arguments, after --");
  return run;
}

ExitStatus obey(int argc, char** argv) {
  CLI::App app("A BLAS for threaded programs with a GPU.", "heddle");
  app.set_version_flag("--version", std::string(heddle::version()));
  app.require_subcommand(1);
  const CLI::App* info = app.add_subcommand("info", "Show the devices and the host BLAS, and why a GPU is unusable");
  Options options;
  add_options(*app.add_subcommand("bench", "Time a routine, beside a peer, and check its result"), options);
  RunOptions run_options;
  const CLI::App* running = add_run(app, run_options);
  // CLI11 would split or drop some of the program's arguments.
  const bool runs = argc > 1 && argv[1] == std::string_view("run");
  char** own_end = runs ? std::find(argv, argv + argc, std::string_view("--")) : argv + argc;
  try {
    app.parse(static_cast<int>(own_end - argv), argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? success : refused;
  }
  if (own_end != argv + argc) run_options.program.insert(run_options.program.end(), own_end + 1, argv + argc);
  if (running->parsed()) run(run_options);
  if (!info->parsed()) return bench(options) ? success : wrong_result;
  print_info();
  return success;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return obey(argc, argv);
  } catch (const std::bad_alloc&) {
    std::fputs("heddle: out of host memory\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "heddle: %s\n", error.what());
  }
  return refused;
}
