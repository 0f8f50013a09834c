#include "bench/bench.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "bench/array_trial.hpp"
#include "bench/host_trial.hpp"
#include "bench/loop_trial.hpp"
#include "bench/report.hpp"
#include "bench/table_trial.hpp"
#include "cases/case_file.hpp"
#include "cases/records.hpp"

namespace heddle::command {
namespace {

// One line on a terminal's standard error, which is gone when the case is done.
class Progress {
 public:
  explicit Progress(std::string title) : title_(std::move(title)) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() {
    if (visible_) std::fputs(clear_line, stderr);
  }

  void show(const std::string& step) const {
    if (visible_) fmt::print(stderr, "{}{}: {}", clear_line, title_, step);
  }

 private:
  static constexpr const char* clear_line = "\r\033[K";
  std::string title_;
  bool visible_ = isatty(STDERR_FILENO) != 0;
};

// Collects one candidate's timings.
class Timer {
 public:
  // Warms up, and finds how many calls make a sample.
  Timer(Trial& trial, double round_seconds) : trial_(trial), round_seconds_(round_seconds) {
    constexpr double samples_in_round = 10;
    constexpr double most_calls = 1e7;
    trial.rest();
    trial.seconds_for(1);
    for (bool settled = false; !settled;) {
      const double fit = round_seconds / samples_in_round / trial.seconds_for(calls_);
      const double wanted = std::clamp(std::round(calls_ * fit), 1.0, most_calls);
      settled = wanted <= 4.0 * calls_;
      calls_ = static_cast<int>(std::min(wanted, 16.0 * calls_));
    }
  }

  // A GPU's clock follows its power draw with a lag, so a hungry candidate slows the start of the next one's round.
  // Only samples that end in the second half of the round count.
  void run_round() {
    trial_.rest();
    double elapsed = 0;
    do {
      const double seconds = trial_.seconds_for(calls_);
      elapsed += seconds;
      if (elapsed >= round_seconds_ / 2) seconds_.push_back(seconds / calls_);
    } while (elapsed < round_seconds_);
  }

  Score score(bool verify) {
    std::ranges::sort(seconds_);
    const double median = (seconds_[(seconds_.size() - 1) / 2] + seconds_[seconds_.size() / 2]) / 2;
    return {trial_.kernel(), median, trial_.work() / median, verify ? std::optional(trial_.verify()) : std::nullopt};
  }

 private:
  Trial& trial_;
  double round_seconds_;
  int calls_ = 1;
  std::vector<double> seconds_;
};

// Checks the case now, and sets it up when asked.
std::function<Trials()> prepare(const Case& c, const Handle& handle, const Options& options) {
  const std::string& peer = options.peer;
  if (options.prepared && (!c.is_product() || c.loop || c.spec || c.memory != "device"))
    throw std::invalid_argument("--prepared is for a lone gemm on device memory");
  if (peer == "cublas-emulated" &&
      (!c.is_product() || c.loop || c.spec || (c.type != Type::f64 && c.type != Type::c64))) {
    throw std::invalid_argument("--vs cublas-emulated is for a lone gemm in f64 or c64");
  }
  if (peer == "cusolver" && !(c.spec && c.spec->entry->is_solver()))
    throw std::invalid_argument("--vs cusolver is for the solvers; for " + c.routine + " use cublas");
  if (c.memory != "device") return prepare_on_host(c, handle, peer);
  if (!c.placement.empty() || peer == "resident" || peer == "alone") {
    throw std::invalid_argument("--placement, --vs resident and --vs alone need --memory pageable, pinned or shared");
  }
  if (c.loop) return prepare_loop(c, handle, peer);
  if (c.spec) return prepare_from_table(*c.spec, handle, peer, c.threads);
  validate(handle, c);
  const Device device = handle.stream().device();
  std::vector<Candidate> candidates{
      (options.prepared ? prepared_candidate : heddle_candidate)(c, device, handle.math())};
  if (peer.starts_with("cublas")) candidates.push_back(cublas_candidate(c, device, peer == "cublas-emulated"));
  if (peer == "host") candidates.push_back(host_candidate(c));
  if (peer == "memcpy") candidates.push_back(memcpy_candidate(c, device));
  return [candidates, threads = c.threads] {
    Trials trials;
    for (const Candidate& candidate : candidates) trials.push_back(std::make_unique<ArrayTrial>(candidate, threads));
    return trials;
  };
}

// The candidates take their rounds in turn, so that a drift in clocks or load falls on both.
std::vector<Score> measure(const std::function<Trials()>& set_up, const Options& options, const Progress& progress) {
  progress.show("preparing");
  const Trials trials = set_up();

  progress.show("warming up");
  std::vector<Timer> timers;
  timers.reserve(trials.size());
  for (const auto& trial : trials) timers.emplace_back(*trial, *options.round_seconds);
  for (int round = 1; round <= options.rounds; ++round) {
    progress.show(fmt::format("round {} of {}", round, options.rounds));
    for (Timer& timer : timers) timer.run_round();
  }

  if (options.verify) progress.show("checking");
  std::vector<Score> scores{timers.front().score(options.verify)};
  // A peer that has several ways is judged by its best.
  const auto best = std::ranges::max_element(timers.begin() + 1, timers.end(), {},
                                             [](Timer& timer) { return timer.score(false).rate; });
  if (best != timers.end()) scores.push_back(best->score(options.verify));
  return scores;
}

using Contest = std::pair<Case, std::function<Trials()>>;

// A bad case is refused before any is run.
std::vector<Contest> contests_of(const Options& options, Device device) {
  std::vector<Contest> contests;
  for (Case& c : options.cases.empty() ? cases_of(options) : cases_from_file(options)) {
    try {
      Handle handle(Stream::null(device));
      if (!c.math.empty()) handle.set_math(c.math_mode());
      c.math = name_of(handle.math());
      if (c.spec) c.spec->math = handle.math();
      contests.emplace_back(c, prepare(c, handle, options));
    } catch (const std::exception& error) {
      if (c.line == 0) throw;
      throw BadLine(c.line, error.what());
    }
  }
  return contests;
}

}  // namespace

bool bench(Options options) {
  // This program can call CUDA, for its peers, so it has to ask for what other programs get by default.
  setenv("HEDDLE_MERGE", "on", 0);  // NOLINT(concurrency-mt-unsafe): no other thread has started.
  const Device device = options.device.empty() ? Device() : Device::named(options.device);
  // An H100 takes about a second to settle at its power limit.
  if (!options.round_seconds) options.round_seconds = device == Device::cpu() ? 0.5 : 2;
  if (options.routine.empty() && options.cases.empty()) throw std::invalid_argument("name a routine, or give --cases");
  if (options.routine.empty()) options.routine = "gemm";
  const std::vector<Contest> contests = contests_of(options, device);

  std::vector<Result> results;
  try {
    for (const auto& [c, set_up] : contests) {
      const Progress progress(fmt::format("[{}/{}] {}", results.size() + 1, contests.size(), title_of(c)));
      const std::vector<Score> scores = measure(set_up, options, progress);
      results.push_back({c, device.properties().name, c.math_mode(), scores.front(),
                         scores.size() > 1 ? std::optional(scores.back()) : std::nullopt});
    }
  } catch (...) {
    print_report(results, options.format);
    throw;
  }
  print_report(results, options.format);

  if (!options.cases.empty()) print_summary(results, options.format == "table" ? stdout : stderr);

  std::fflush(stdout);
  bool all_right = true;
  for (const Result& result : results) {
    if (!result.own.verdict || result.own.verdict->passed()) continue;
    fmt::print(stderr, "heddle: wrong result in {}: {}\n", title_of(result.task), result.own.verdict->complaint());
    all_right = false;
  }
  return all_right;
}

}  // namespace heddle::command
