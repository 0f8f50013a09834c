#include "plan/host/cost_model.hpp"

#include <atomic>
#include <cmath>
#include <iomanip>

#include "core/fail.hpp"
#include "cpu/threads.hpp"
#include "plan/host/per_device.hpp"

namespace heddle::detail {

// For each route, how the measured time compares with the guess. Updates may race, which loses only a sample.
struct Forecast::History {
  std::array<std::atomic<double>, 3> factors{1, 1, 1};
  std::array<std::atomic<int>, 3> samples{};
  std::atomic<double> spent{0};     // The time of all these calls.
  std::atomic<double> tried_at{0};  // `spent`, when the last trial began.
  std::atomic<Route> latest{Route::both};
  std::atomic<double> run{0};        // The time of the calls that have taken the latest route in a row.
  std::atomic<double> cpu_share{0};  // 0 until a call has been shared.
};

namespace {

// From an H100 and Xeon cores, in seconds, bytes and FP64 multiply-adds.
constexpr double core_rate = 16e9;
constexpr double multiprocessor_rate = 200e9;
constexpr double core_bandwidth = 8e9;
constexpr double host_bandwidth = 30e9;
constexpr double bus_bandwidth = 45e9;
constexpr double gpu_latency = 120e-6;
constexpr double gpu_item_latency = 40e-6;
constexpr double thread_latency = 500e-6;

// The first samples of a route include its warming up, so the least of these many counts.
constexpr int first_samples = 3;
// A route is worth measuring if it may be the quickest, and a wrong guess would cost little.
constexpr double close_factor = 4;
constexpr double cheap_seconds = 0.02;
// After a threaded call, OpenBLAS's threads spin on every core for about this long, and slow the copies to the GPU.
constexpr double spinning_seconds = 0.15;
// Once at rest, they and their cores take a while to reach full speed again.
constexpr double waking_seconds = 0.02;
// A program that is soon done with such calls is spared the first trial.
constexpr double seconds_before_trial = 0.02;
// A route that lost is measured again, in case it was only disturbed, once the calls have taken this many times a
// trial.
constexpr double trial_spacing = 40;
// Sharing a call takes threads from the program, so it has to gain this much.
constexpr double sharing_margin = 1.1;

// In FP64 multiply-adds, for the whole batch.
double work_of(const Level3& call) {
  const bool halved = call.is_triangular() || (call.c.structure != Structure::general && call.kind != Level3::twice);
  const double weight = (is_complex(call.a.type) ? 4 : 1) * (real_type(call.a.type) == Type::f64 ? 1 : 0.5);
  const double terms = static_cast<double>(call.k()) * (halved ? 0.5 : 1) + 8;  // Passing over C costs a few.
  return static_cast<double>(call.m()) * static_cast<double>(call.n()) * terms * weight *
         static_cast<double>(call.batch);
}

double bytes_of(const Level3& call) {
  const auto bytes = [](const Operand& x) {
    return static_cast<double>(x.rows) * static_cast<double>(x.cols * size_of(x.type)) *
           (x.structure == Structure::general ? 1 : 0.5);
  };
  return (bytes(call.a) + bytes(call.b) + bytes(call.c) * (call.beta.is(0) ? 1 : 2)) * static_cast<double>(call.batch);
}

// Calls are alike if they agree in type, in having threads, in being plain products, in the doubling that their work
// lies in, and in the fourfold that their work for each byte lies in.
struct Histories {
  static constexpr int sizes = 40;
  static constexpr int intensities = 6;
  std::array<Forecast::History, std::size_t{8} * 4 * sizes * intensities> all;

  Forecast::History& of(const Level3& call, bool threaded) {
    const int size = std::clamp(std::ilogb(work_of(call)) - 12, 0, sizes - 1);
    const int intensity = std::clamp(std::ilogb(work_of(call) / bytes_of(call)) / 2, 0, intensities - 1);
    const bool plain = call.kind == Level3::product && call.batch == 1 && call.c.structure == Structure::general;
    const int kind = static_cast<int>(call.a.type) * 4 + (threaded ? 2 : 0) + (plain ? 1 : 0);
    return all[(kind * sizes + size) * intensities + intensity];
  }
};

int host_threads() { return cpu::threads_for(omp_get_max_threads()); }

}  // namespace

bool Forecast::is_tiny(const Level3& call) { return work_of(call) / core_rate < gpu_latency / close_factor; }

Forecast::Forecast(const Level3& call, const Backend& device, int gpus, bool pageable)
    : history_(per_device<Histories>(device).of(call, host_threads() > 1)), threaded_(host_threads() > 1) {
  const double threads = host_threads();
  const double work = work_of(call);
  const double copying = std::min(threads * core_bandwidth, host_bandwidth);
  // A thread needs about this much work to repay starting it.
  const double useful_threads = std::clamp(work / 0x1p21, 1.0, threads);
  const double on_cpu = work / (core_rate * useful_threads);
  const double moving = bytes_of(call) / (pageable ? copying : bus_bandwidth * gpus);
  const double computing = work / (multiprocessor_rate * device.properties().processors * gpus);
  const double on_gpu = gpu_latency + gpu_item_latency * static_cast<double>(call.batch - 1) +
                        std::max(moving, computing) + std::min(moving, computing) / 4;
  guesses_ = {on_cpu, on_gpu, HUGE_VAL};
  // Sharing is judged only against measured times, since a share that is too large costs far more than any can gain.
  if (threads > 1 && !call.b.mirrored() && !is_new(Route::cpu) && !is_new(Route::gpu)) {
    guesses_[static_cast<int>(Route::both)] = thread_latency + seconds(Route::gpu) * (1 - cpu_share());
  }
}

double Forecast::seconds(Route route) const {
  const auto index = static_cast<int>(route);
  return guesses_[index] * history_.factors[index];
}

double Forecast::settling_seconds(Route route) const {
  return threaded_ ? std::array{waking_seconds, spinning_seconds, 0.0}[static_cast<int>(route)] : 0;
}

bool Forecast::is_new(Route route) const { return history_.samples[static_cast<int>(route)] < first_samples; }

double Forecast::cpu_share() const {
  // At first it is given little, as it has fewer cores than usual and narrow blocks.
  constexpr double slowing = 4;
  const double learnt = history_.cpu_share;
  return learnt > 0 ? learnt : seconds(Route::gpu) / (seconds(Route::gpu) + slowing * seconds(Route::cpu));
}

Route Forecast::choice(bool may_share) const {
  const Route alone = seconds(Route::cpu) <= seconds(Route::gpu) ? Route::cpu : Route::gpu;
  const Route other = alone == Route::cpu ? Route::gpu : Route::cpu;
  if (is_new(alone)) return alone;
  // Its samples may all have been disturbed, so its first guess counts too.
  const double guess = guesses_[static_cast<int>(other)];
  const bool is_worth_a_try = guess < cheap_seconds && std::min(guess, seconds(other)) < close_factor * seconds(alone);
  if (is_worth_a_try && history_.spent >= seconds_before_trial) {
    if (history_.spent - history_.tried_at >=
        trial_spacing * (settling_seconds(Route::gpu) + first_samples * seconds(other))) {
      history_.tried_at = history_.spent.load();
      history_.samples[static_cast<int>(other)] = 0;
    }
    if (is_new(other)) return other;
  }
  return may_share && seconds(Route::both) * sharing_margin < seconds(alone) ? Route::both : alone;
}

void Forecast::learn_balance(double share, double cpu_seconds, double gpu_seconds) const {
  if (cpu_seconds <= 0 || gpu_seconds <= 0) return;
  const double odds = share / (1 - share) * std::sqrt(gpu_seconds / cpu_seconds);
  history_.cpu_share = std::clamp(odds / (1 + odds), 1e-4, 0.9);
}

void Forecast::learn(Route route, double seconds) const {
  const auto index = static_cast<int>(route);
  if (std::isinf(guesses_[index]) || seconds <= 0) return;
  const double found = seconds / guesses_[index];
  const double before = history_.factors[index];
  history_.spent = history_.spent + seconds;
  const double run = history_.latest.exchange(route) == route ? history_.run.load() : 0;
  history_.run = run + seconds;
  // Early in a run, a time shows only that the route is at least so quick.
  if (run < settling_seconds(route)) {
    history_.factors[index] = std::min(found, before);
    return;
  }
  const int sample = history_.samples[index];
  if (sample < first_samples) history_.samples[index] = sample + 1;
  // A route that looks slow is seldom tried, so one disturbed call must not make it look so.
  const double settled = before + (std::min(found, 1.25 * before) - before) / (found < before ? 1.5 : 8);
  const double least = sample == 0 ? found : std::min(found, before);
  history_.factors[index] = sample < first_samples ? least : settled;
}

std::string Forecast::text() const {
  std::string all;
  for (const Route route : {Route::cpu, Route::gpu, Route::both}) {
    const auto index = static_cast<int>(route);
    if (std::isinf(guesses_[index])) continue;
    all += detail::text(all.empty() ? "" : ", ", std::array{"cpu ", "gpu ", "both "}[index], std::setprecision(3),
                        1e3 * seconds(route), history_.factors[index] != 1 ? " ms (measured)" : " ms (guessed)");
  }
  return all;
}

}  // namespace heddle::detail
