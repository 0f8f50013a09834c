#include "bench/bench.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "bench/report.hpp"
#include "bench/trial.hpp"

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

// Collects one contender's timings.
class Timer {
 public:
  // Warms up, and finds how many calls fill a sample.
  Timer(Trial& trial, double sample_seconds) : trial_(trial) {
    constexpr double most_calls = 1e7;
    trial.seconds_for(1);
    for (bool settled = false; !settled;) {
      const double seconds = trial.seconds_for(calls_);
      const double wanted = std::clamp(std::round(calls_ * sample_seconds / seconds), 1.0, most_calls);
      settled = wanted <= 4.0 * calls_;
      calls_ = static_cast<int>(std::min(wanted, 16.0 * calls_));
    }
  }

  void sample() { seconds_.push_back(trial_.seconds_for(calls_) / calls_); }

  Score score(bool verify) {
    std::ranges::sort(seconds_);
    const double median = (seconds_[(seconds_.size() - 1) / 2] + seconds_[seconds_.size() / 2]) / 2;
    return {trial_.kernel(), median, trial_.work() / median, verify ? std::optional(trial_.verify()) : std::nullopt};
  }

 private:
  Trial& trial_;
  int calls_ = 1;
  std::vector<double> seconds_;
};

std::vector<Contender> contenders_for(const Case& c, const Handle& handle, const std::string& peer) {
  validate(handle, c);
  const Device device = handle.stream().device();
  std::vector<Contender> contenders{heddle_contender(c, device, handle.math())};
  if (peer == "cublas") contenders.push_back(cublas_contender(c, device));
  if (peer == "host") contenders.push_back(host_contender(c));
  if (peer == "memcpy") contenders.push_back(memcpy_contender(c, device));
  return contenders;
}

// The contenders take their samples in turn, so that a drift in clocks or load falls on both.
std::vector<Score> measure(const std::vector<Contender>& contenders, const Options& options, const Progress& progress) {
  progress.show("preparing");
  std::vector<Trial> trials;
  trials.reserve(contenders.size());
  for (const Contender& contender : contenders) trials.emplace_back(contender, options.threads);

  progress.show("warming up");
  std::vector<Timer> timers;
  timers.reserve(trials.size());
  for (Trial& trial : trials) timers.emplace_back(trial, options.sample_seconds);
  for (int sample = 1; sample <= options.samples; ++sample) {
    progress.show(fmt::format("sample {} of {}", sample, options.samples));
    for (Timer& timer : timers) timer.sample();
  }

  if (options.verify) progress.show("checking");
  std::vector<Score> scores(timers.size());
  std::ranges::transform(timers, scores.begin(), [&](Timer& timer) { return timer.score(options.verify); });
  return scores;
}

}  // namespace

bool bench(const Options& options) {
  const Device device = options.device.empty() ? Device() : Device::named(options.device);
  Handle handle(Stream::null(device));
  if (!options.math.empty()) handle.set_math(math_named(options.math));

  // A bad case is refused before any is run.
  std::vector<std::vector<Contender>> contests;
  for (const Case& c : cases_of(options)) contests.push_back(contenders_for(c, handle, options.peer));

  std::vector<Result> results;
  try {
    for (const std::vector<Contender>& contenders : contests) {
      const Case& c = contenders.front().task;
      const Progress progress(fmt::format("[{}/{}] {}", results.size() + 1, contests.size(), title_of(c)));
      const std::vector<Score> scores = measure(contenders, options, progress);
      results.push_back({c, device.properties().name, handle.math(), options.threads, scores.front(),
                         scores.size() > 1 ? std::optional(scores.back()) : std::nullopt});
    }
  } catch (...) {
    print_report(results, options.format);
    throw;
  }
  print_report(results, options.format);

  bool all_right = true;
  for (const Result& result : results) {
    if (!result.own.verdict || result.own.verdict->passed()) continue;
    fmt::print(stderr, "heddle: wrong result in {}: {}\n", title_of(result.task), result.own.verdict->complaint());
    all_right = false;
  }
  return all_right;
}

}  // namespace heddle::command
