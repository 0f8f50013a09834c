#include "soak/soak.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <malloc.h>
#include <omp.h>
#include <unistd.h>

#include <fstream>
#include <heddle/heddle.hpp>
#include <set>

#include "bench/trial.hpp"
#include "catalog/reference.hpp"
#include "soak/random_call.hpp"
#include "soak/watchdog.hpp"

namespace heddle::command {
namespace {

using catalog::require;

struct Counts {
  void add(const Counts& other) {
    calls += other.calls;
    wrong += other.wrong;
    repeats += other.repeats;
    routines.insert(other.routines.begin(), other.routines.end());
    kernels.insert(other.kernels.begin(), other.kernels.end());
  }

  Index calls = 0;
  Index wrong = 0;
  std::set<std::string> routines;
  std::set<std::string> kernels;
  Index repeats = 0;
};

// Several calls before one wait, so that small ones are merged, in modes of their own.
struct Burst {
  explicit Burst(CallGenerator& generator) {
    constexpr Index longest = 8;
    constexpr std::array placements{"auto", "cpu", "gpu", "both"};
    calls.resize(1 + generator.below(longest));
    for (auto& call : calls) {
      call = generator.next();
      descriptions.push_back(call->describe());
    }
    math = generator.below(8) == 0 ? Math::ieee : Math::automatic;
    placement = placements.at(generator.below(std::ssize(placements)));
  }

  std::vector<std::unique_ptr<RandomCall>> calls;
  std::vector<std::string> descriptions;
  Math math;
  const char* placement;
};

class Worker {
 public:
  Worker(Device device, CallGenerator generator, Watchdog& watchdog, int thread)
      : device_(device), generator_(std::move(generator)), watchdog_(watchdog), thread_(thread) {}

  void run_burst(double repeat_seconds) {
    watchdog_.note(thread_, "making operands");
    const Burst burst(generator_);
    const std::vector<std::string> kernels = run_on_new_stream(burst);
    for (std::size_t at = 0; at < kernels.size(); ++at) judge(*burst.calls[at], burst.descriptions[at], kernels[at]);
    for (const double end = omp_get_wtime() + repeat_seconds; omp_get_wtime() < end;)
      counts_.repeats += std::ssize(run_on_new_stream(burst));
    watchdog_.note(thread_, "freeing operands");
  }

  [[nodiscard]] const Counts& counts() const { return counts_; }

 private:
  // It returns each call's kernel, once all are done.
  std::vector<std::string> run_on_new_stream(const Burst& burst) {
    watchdog_.note(thread_, "making a stream");
    const catalog::CCaller caller(device_);
    const Placement placement = placement_named(burst.placement);
    require(heddle_handle_set_math(caller.handle(), static_cast<heddle_math>(burst.math)));
    require(heddle_handle_set_placement(caller.handle(), static_cast<heddle_placement>(placement)));

    std::string started = fmt::format("with math={} placement={}:", name_of(burst.math), burst.placement);
    std::vector<std::string> kernels;
    for (std::size_t at = 0; at < burst.calls.size(); ++at) {
      started += "\n  " + burst.descriptions[at];
      watchdog_.note(thread_, "inside the last of these calls, " + started);
      if (burst.calls[at]->start(caller) != HEDDLE_OK)
        throw std::runtime_error(burst.descriptions[at] + ": " + heddle_last_error());
      started += ", by " + kernels.emplace_back(last_kernel());
    }
    watchdog_.note(thread_, "waiting for these calls, " + started);
    require(caller.wait());
    return kernels;
  }

  void judge(const RandomCall& random_call, const std::string& call, const std::string& kernel) {
    constexpr Index most_complaints = 5;
    watchdog_.note(thread_, "checking " + call);
    const oracle::Verdict verdict = random_call.check();
    counts_.add({1, verdict.passed() ? 0 : 1, {call.substr(0, call.find(' '))}, {kernel}});
    if (!verdict.passed() && counts_.wrong <= most_complaints)
      fmt::print(stderr, "heddle: wrong result in {}, by {}: {}\n", call, kernel, verdict.complaint());
  }

  Device device_;
  CallGenerator generator_;
  Watchdog& watchdog_;
  int thread_;
  Counts counts_;
};

// Netlib's shares no code with the CPU device.
void* reference_blas() {
  if (catalog::netlib() != nullptr) return catalog::netlib();
  const HostBlasInfo host = host_blas();
  if (host.path.empty()) throw std::runtime_error("a soak needs Netlib's BLAS or a host BLAS, but " + host.description);
  return dlopen(host.path.c_str(), RTLD_NOW);
}

struct Footprint {
  double heap_mib = 0;  ///< What malloc has handed out.
  double resident_mib = 0;
  double device_mib = 0;
};

// Both allocators keep idle memory for later, which would hide a leak or look like one. So that is given back first.
Footprint footprint_on(Device device) {
  constexpr double mib = 1 << 20;
  const DeviceProperties& properties = device.properties();
  device.wait();
  if (properties.kind == DeviceKind::cuda) {
    try {
      const Buffer<std::byte> more_than_there_is(device, properties.memory_bytes);
    } catch (const Error& error) {
      if (error.status() != Status::out_of_memory) throw;
    }
  }
  malloc_trim(0);
  std::size_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  const std::size_t used = properties.kind == DeviceKind::cpu ? 0 : properties.memory_bytes - device.free_bytes();
#if __GLIBC_PREREQ(2, 33)
  const auto heap = mallinfo2();
#else
  const auto heap = mallinfo();  // The wheel's C library has only this one, whose counts wrap at 2 GiB.
#endif
  return {static_cast<double>(heap.uordblks + heap.hblkhd) / mib,
          static_cast<double>(pages * sysconf(_SC_PAGESIZE)) / mib, static_cast<double>(used) / mib};
}

}  // namespace

bool soak(const SoakOptions& options) {
  constexpr int periods = 10;
  const Device device = options.device.empty() ? Device() : Device::named(options.device);
  const Index largest = options.size.value_or(device.properties().kind == DeviceKind::cuda ? 4096 : 256);
  const std::uint64_t seed = options.seed.value_or(std::random_device()());
  Watchdog watchdog(options.threads, options.stall_seconds);
  std::vector<Worker> workers;
  workers.reserve(options.threads);
  for (int thread = 0; thread < options.threads; ++thread) {
    workers.emplace_back(device, CallGenerator(device, largest, reference_blas(), oracle::mix(seed) + thread), watchdog,
                         thread);
  }

  const bool is_table = options.format == "table";
  std::FILE* remarks = is_table ? stdout : stderr;
  const auto print_row = [&](const auto&... cells) {
    fmt::print(fmt::runtime(is_table ? "{:>8} {:>10} {:>6} {:>9} {:>13} {:>11}\n" : "{},{},{},{},{},{}\n"), cells...);
    std::fflush(stdout);
  };
  fmt::print(remarks, "{} threads on {}, with seed {}\n", options.threads, device.properties().name, seed);
  print_row("seconds", "calls", "wrong", "heap_mib", "resident_mib", "device_mib");

  Counts total;
  std::vector<Footprint> footprints;
  const double start = omp_get_wtime();
  for (int period = 1; period <= periods; ++period) {
    on_threads(options.threads, [&](int thread) {
      do {
        workers[thread].run_burst(options.repeat_seconds);
      } while (omp_get_wtime() < start + options.seconds * period / periods);
      watchdog.note(thread, "");
    });
    total = {};
    for (const Worker& worker : workers) total.add(worker.counts());
    watchdog.note(0, "giving back idle memory");
    const Footprint& now = footprints.emplace_back(footprint_on(device));
    print_row(fmt::format("{:.1f}", omp_get_wtime() - start), total.calls, total.wrong,
              fmt::format("{:.1f}", now.heap_mib), fmt::format("{:.1f}", now.resident_mib),
              fmt::format("{:.1f}", now.device_mib));
  }

  const Footprint& halfway = footprints[periods / 2 - 1];
  fmt::print(remarks,
             "{} calls of {} routines, {} wrong. Over the second half, memory changed by {:+.1f} MiB in the heap and "
             "{:+.1f} MiB on the device.\n",
             total.calls, total.routines.size(), total.wrong, footprints.back().heap_mib - halfway.heap_mib,
             footprints.back().device_mib - halfway.device_mib);
  if (total.repeats > 0) fmt::print(remarks, "{} repeats, not checked\n", total.repeats);
  fmt::print(remarks, "kernels: {}\n", fmt::join(total.kernels, " "));
  return total.wrong == 0;
}

}  // namespace heddle::command
