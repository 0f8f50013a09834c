#include <cstdio>
#include <new>

#include "bench/bench.hpp"
#include "command_line.hpp"
#include "exit_status.hpp"
#include "info.hpp"

namespace {

using namespace heddle::command;

ExitStatus obey(const Request& request) {
  if (const auto* answered = std::get_if<Answered>(&request)) return answered->succeeded ? success : refused;
  if (const auto* options = std::get_if<Options>(&request)) return bench(*options) ? success : wrong_result;
  if (const auto* options = std::get_if<SoakOptions>(&request)) return soak(*options) ? success : wrong_result;
  if (const auto* options = std::get_if<RunOptions>(&request)) run(*options);
  print_info();
  return success;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return obey(read_command_line(argc, argv));
  } catch (const std::bad_alloc&) {
    std::fputs("heddle: out of host memory\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "heddle: %s\n", error.what());
  }
  return refused;
}
