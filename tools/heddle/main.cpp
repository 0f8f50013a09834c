#include <CLI/CLI.hpp>
#include <cstdio>
#include <heddle/device.hpp>
#include <new>

#include "bench/bench.hpp"
#include "bench/options.hpp"
#include "info.hpp"

namespace {

enum ExitStatus { success = 0, wrong_result = 1, refused = 2 };

ExitStatus run(int argc, char** argv) {
  using namespace heddle::command;
  CLI::App app("A BLAS for threaded programs with a GPU.", "heddle");
  app.set_version_flag("--version", std::string(heddle::version()));
  app.require_subcommand(1);
  const CLI::App* info = app.add_subcommand("info", "Show the devices and the host BLAS, and why a GPU is unusable");
  Options options;
  add_options(*app.add_subcommand("bench", "Time a routine, beside a peer, and check its result"), options);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? success : refused;
  }
  if (!info->parsed()) return bench(options) ? success : wrong_result;
  print_info();
  return success;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run(argc, argv);
  } catch (const std::bad_alloc&) {
    std::fputs("heddle: out of host memory\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "heddle: %s\n", error.what());
  }
  return refused;
}
