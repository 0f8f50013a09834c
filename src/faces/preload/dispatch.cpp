// Sends a call of the drop-in BLAS or LAPACK to libheddle or to the program's own library, and counts it.

#include <ctime>
#include <utility>

#include "faces/preload/blas.hpp"
#include "faces/preload/loader.hpp"

namespace heddle::preload {
namespace {

using Row = CallCounters::Row;

// Of the calls of up to this volume, the first few are timed, and then one in each period. That is prime, so that it
// falls in step with few of a program's loops.
constexpr double largest_tiny = 0x1p16;
constexpr Word surely_tiny = 40;  // No call whose sides are within this has more.
constexpr unsigned period = 127;

thread_local constinit bool is_in_timed_call = false;

double now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

// It reads the clock twice at the start, to take the cost of a reading off the time.
class Stopwatch {
 public:
  Stopwatch() = default;
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  ~Stopwatch() { is_in_timed_call = is_nested_; }

  [[nodiscard]] double seconds() const { return std::max(now() - start_ - (start_ - before_), 0.0); }
  void add(Row& row, double time) const {
    row.seconds += time;
    if (is_nested_) row.nested_seconds += time;
  }

 private:
  bool is_nested_ = std::exchange(is_in_timed_call, true);
  double before_ = now();
  double start_ = now();
};

// Reading the clock would take longer than a tiny call, so one of those stands for several.
[[gnu::noinline]] void forward_timed(const BlasCall& call, Row& row, int weight) {
  // A thread that loses its core in such a call would otherwise have that counted many times.
  constexpr double longest_tiny = 200e-6;
  const Stopwatch watch;
  call.forward(call.binding.target);
  const double seconds = watch.seconds();
  watch.add(row, seconds + (weight - 1) * std::min(seconds, longest_tiny));
}

[[gnu::noinline]] Row* find_small_row(const BlasCall& call, CallCounters& counters) {
  const bool is_low = call.symbol.level < 3;
  return counters.row_for(call.symbol.routine, "cpu", is_low ? below_level3 : detail::too_small, is_low);
}

void forward_counted(const BlasCall& call, const Sizes& sizes, CallCounters& counters) {
  std::atomic<Row*>& known = call.binding.small_rows[CallCounters::own_shard()];
  Row* row = known.load(std::memory_order_acquire);
  if (row == nullptr) known = row = find_small_row(call, counters);
  if (row == nullptr) return call.forward(call.binding.target);
  const std::uint64_t before = row->add_call(sizes.longest());
  if (before < period || sizes.volume(call.symbol) > largest_tiny) return forward_timed(call, *row, 1);
  before % period == 0 ? forward_timed(call, *row, period) : call.forward(call.binding.target);
}

int ask_libheddle(const BlasCall& call, const Sizes& sizes, CallCounters* counters) {
  Outcome outcome;
  const auto ask = [&] { return call_libheddle("heddle_interpose_blas_3", call, outcome); };
  if (counters == nullptr) return ask();
  const Stopwatch watch;
  const int answer = ask();
  const double seconds = watch.seconds();
  if (outcome.reason == nullptr) return answer;
  if (Row* row = counters->row_for(call.symbol.routine, outcome.where.data(), outcome.reason, call.symbol.level < 3)) {
    row->add_call(sizes.longest());
    row->work += outcome.work;
    watch.add(*row, seconds);
  }
  return answer;
}

[[gnu::noinline]] void intercept(BlasCall call, const Sizes& sizes, CallCounters* counters) {
  call.sweep = std::exchange(current_sweep, nullptr);
  const int answer = ask_libheddle(call, sizes, counters);
  if (answer != handled && call.binding.target != nullptr) {
    call.forward(call.binding.target);
  } else if (answer != handled) {
    answer == declined ? fail_to_find(call.symbol.symbol) : report_bad_argument(call.symbol, answer);
  }
  current_sweep = call.sweep;
}

}  // namespace

bool try_count(const BlasSymbol& symbol, const Binding& binding, void* const* arguments) {
  Row* row = binding.small_rows[CallCounters::own_shard()].load(std::memory_order_acquire);
  if (row == nullptr || settings.intercept.load(std::memory_order_relaxed) != Settings::counted || !settings.is_on())
    return false;
  const std::uint64_t before = row->calls.load(std::memory_order_relaxed);
  const Sizes sizes(symbol, arguments);
  if (before < period || before % period == 0) return false;
  if (sizes.longest() > surely_tiny && (sizes.volume(symbol) > largest_tiny || may_move(symbol, arguments)))
    return false;
  row->add_call(sizes.longest());
  return true;
}

void dispatch(const BlasCall& call) {
  const bool has_target = call.binding.target != nullptr;
  if (!settings.is_on() && has_target) return call.forward(call.binding.target);
  CallCounters* counters = settings.counters.load(std::memory_order_acquire);
  const Sizes sizes(call.symbol, call.arguments);
  const bool takes_all = settings.intercept.load(std::memory_order_relaxed) == Settings::all_calls;
  if (!has_target || takes_all || may_move(call.symbol, call.arguments)) return intercept(call, sizes, counters);
  // A library's small calls to itself are steps of a call that the program made.
  if (counters == nullptr || call.binding.is_internal) return call.forward(call.binding.target);
  forward_counted(call, sizes, *counters);
}

}  // namespace heddle::preload
