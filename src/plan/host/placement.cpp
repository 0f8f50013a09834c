#include "plan/host/placement.hpp"

#include <chrono>
#include <cmath>

#include "core/fail.hpp"
#include "core/guest.hpp"
#include "core/log.hpp"
#include "cpu/executor.hpp"
#include "plan/devices.hpp"
#include "plan/host/cost_model.hpp"
#include "plan/host/crew.hpp"
#include "plan/host/staging.hpp"

namespace heddle::detail {
namespace {

// From here, a kernel would read pinned operands over the bus so often that copying them is quicker.
constexpr Index least_tiled_edge = 256;
constexpr double least_tiled_volume = 0x1p27;
// Opening another GPU takes a good part of a second, so by default only a long call does it.
constexpr double least_seconds_to_share = 0.25;

constexpr const char* asked = "the handle asks for it";
constexpr const char* resident = "an operand is in its memory";

// Holds the stream, with all its earlier work done, while f(the device's own queue) runs.
template <class F>
std::string_view when_idle(Queue& stream, const Places& places, const F& f) {
  std::string_view name;
  const auto turn = [&](Queue& queue) {
    if (queue.is_capturing())
      fail(Status::invalid_pointer, "an operand is pageable host memory, which a graph cannot capture");
    if (!places.all_pageable() || !queue.is_idle(true)) {
      // A point on the stream follows the null stream too.
      [[maybe_unused]] const auto point = queue.record();
      queue.wait();
    }
    stream.report_failure();
    name = f(queue);
  };
  stream.hold(std::cref(turn));
  return name;
}

bool is_refusal(const Error& error) { return error.status() == Status::out_of_memory; }

// One level-3 call, from the choice of its route to the lesson of its time.
class Placer {
 public:
  Placer(const char* routine, const Settings& settings, const Places& places, const Level3& call)
      : routine_(routine), settings_(settings), places_(places), call_(call) {}

  std::string_view queue_on_gpu(Queue& queue) const {
    try {
      if (!queue.is_capturing()) {
        queue_tiled(routine_, call_, places_, queue);
        explain(queue.backend().properties().name,
                "operands that the GPU can reach stay on it, so that the call need not wait");
        return "tiled";
      }
    } catch (const Error& error) {
      if (!is_refusal(error)) throw;
    }
    explain(queue.backend().properties().name, "it reads pinned memory in place, being in a graph or short of memory");
    return queue.run(routine_, [&](Executor& device) { return run_whole(device, call_); });
  }

  std::string_view run_now(Queue& queue) const {
    const Placement wish = movable_ ? settings_.placement : Placement::gpu;
    if (wish == Placement::cpu) return on_cpu(asked);
    if (wish == Placement::automatic && Forecast::is_tiny(call_)) return on_cpu("it is less work than starting a GPU");

    const std::vector<Backend*> gpus = crew_of(queue.backend());
    const Forecast forecast(call_, queue.backend(), static_cast<int>(gpus.size()), places_.has(Place::pageable));
    Route route = wish == Placement::both ? Route::both : Route::gpu;
    std::string why = movable_ ? asked : resident;
    if (wish == Placement::automatic) {
      route = forecast.choice(!has_own_blas_);
      if (logs_) why = "the forecast is " + forecast.text();
    }

    const auto start = std::chrono::steady_clock::now();
    std::string_view name;
    try {
      name = route == Route::cpu ? on_cpu(why) : on_crew(queue, gpus, forecast, route, why);
    } catch (const Error& error) {
      if (!is_refusal(error) || wish == Placement::gpu || route == Route::cpu) throw;
      return on_cpu(error.what());
    }
    if (wish == Placement::automatic && places_.has(Place::pageable)) {
      forecast.learn(route, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    return name;
  }

 private:
  [[nodiscard]] std::vector<Backend*> crew_of(Backend& home) const {
    std::vector<Backend*> gpus{&home};
    if (!movable_) return gpus;
    if (settings_.helpers == Settings::default_helpers &&
        Forecast(call_, home, 1, places_.has(Place::pageable)).seconds(Route::gpu) < least_seconds_to_share) {
      return gpus;
    }
    for (Backend* helper : helpers_of(home.properties(), settings_.helpers)) gpus.push_back(&helper->unmerged());
    return gpus;
  }

  std::string_view on_crew(Queue& queue, const std::vector<Backend*>& gpus, const Forecast& forecast, Route route,
                           std::string_view why) const {
    const double share = route == Route::both ? forecast.cpu_share() : 0;
    if (logs_) explain(names_of(gpus, share), why);
    const Finishes finishes = run_on_crew(routine_, call_, places_, gpus, share, *queue.record());
    forecast.learn_balance(share, finishes.cpu, finishes.gpu);
    return route == Route::both ? "tiled+cpu" : "tiled";
  }

  static std::string names_of(const std::vector<Backend*>& gpus, double cpu_share) {
    std::string names;
    for (const Backend* gpu : gpus) names += text(names.empty() ? "" : ", ", gpu->properties().name);
    return cpu_share > 0 ? text(names, " and, for ", std::lround(100 * cpu_share), "% of it, cpu") : names;
  }

  [[nodiscard]] std::string_view on_cpu(std::string_view why) const {
    explain("cpu", why);
    if (has_own_blas_) return Guest::current->run_on_cpu(), "cpu.own-blas";
    cpu::CpuExecutor executor;
    return run_whole(executor, call_);
  }

  void explain(std::string_view where, std::string_view why) const {
    if (!logs_) return;
    log_line(text("# ", routine_, ' ', call_.a.type, ' ', call_.m(), 'x', call_.n(), 'x', call_.k(), " runs on ", where,
                  ": ", why));
  }

  const char* routine_;
  const Settings& settings_;
  const Places& places_;
  const Level3& call_;
  bool movable_ = !places_.has(Place::device);
  bool has_own_blas_ = Guest::current != nullptr && Guest::current->run_on_cpu;
  bool logs_ = logs();  // It may throw, so it comes before any work.
};

}  // namespace

bool needs_placing(const Settings& settings, const Places& places, const Level3& call) {
  if (needs_placing(settings, places)) return true;
  if (!places.has(Place::pinned) || call.a.by_pointers || call.b.by_pointers || call.c.by_pointers ||
      call.source.by_pointers)
    return false;
  const bool large =
      std::min({call.m(), call.n(), call.k()}) >= least_tiled_edge && call.volume() >= least_tiled_volume;
  return large || settings.placement == Placement::gpu || settings.placement == Placement::both;
}

std::string_view place(const char* routine, const Settings& settings, const Places& places, const Step& step) {
  return when_idle(*settings.queue, places, [&](Queue& queue) {
    const bool on_gpu = places.has(Place::device) || settings.placement == Placement::gpu;
    if (logs()) {
      const char* why = places.has(Place::device) ? resident : asked;
      if (!on_gpu && settings.placement != Placement::cpu)
        why = "it reads each element once, which is quicker than sending it";
      log_line(text("# ", routine, " runs on ", on_gpu ? queue.backend().properties().name : "cpu", ": ", why));
    }
    return on_gpu ? run_staged(routine, queue.backend(), step, places) : cpu::CpuExecutor().run(step);
  });
}

std::string_view place(const char* routine, const Settings& settings, const Places& places, const Level3& call) {
  const Placer placer(routine, settings, places, call);
  const bool has_company =
      settings.placement == Placement::both || (settings.helpers != Settings::default_helpers && settings.helpers != 0);
  if (needs_placing(settings, places) || (has_company && !places.has(Place::device))) {
    return when_idle(*settings.queue, places, [&](Queue& queue) { return placer.run_now(queue); });
  }
  std::string_view name;
  settings.queue->hold([&](Queue& queue) { name = placer.queue_on_gpu(queue); });
  return name;
}

}  // namespace heddle::detail
