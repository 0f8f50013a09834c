#include "plan/machine.hpp"

#include <omp.h>

#include <algorithm>
#include <charconv>

#include "core/process.hpp"
#include "cpu/isa.hpp"

namespace heddle::detail {
namespace {

// The first number in the first of these variables that has one.
int threads_named(std::initializer_list<const char*> variables, int most) {
  for (const char* variable : variables) {
    const std::string value = environment(variable);
    int threads = 0;
    std::from_chars(value.data(), value.data() + value.size(), threads);
    if (threads > 0) return std::min(threads, most);
  }
  return most;
}

}  // namespace

const Host& this_host() {
  static const Host host{
      threads_named({"OMP_NUM_THREADS"}, omp_get_num_procs()),
      threads_named({"OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS"}, omp_get_num_procs()),
      16 << static_cast<int>(cpu::best_isa())};
  return host;
}

Machine machine_with(const DeviceProperties& gpu) {
  const ChipModel& chip = gpu.kind == DeviceKind::hip ? amd_chip_model(gpu.architecture) : chip_model(gpu.architecture);
  return {this_host(), chip, gpu.processors};
}

Machine best_case_machine() { return {this_host(), fastest_chip_model(), fastest_chip_multiprocessors}; }

}  // namespace heddle::detail
