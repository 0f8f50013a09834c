#include "plan/host/cost_model.hpp"

#include <gtest/gtest.h>
#include <omp.h>

#include <map>

#include "check/backend.hpp"

namespace heddle::detail {
namespace {

Level3 product_of(Index n) {
  const Operand x = dense(nullptr, Type::f64, n, n);
  return {{Math::automatic, constant(1), x, x, {}, x}, Level3::product, x};
}

// The time that goes to each route in `duration` seconds of calls that take these times. For 0.1 s after the CPU has
// had a call, the GPU's take `disturbance` times as long. Each test has a device, and so a history, of its own.
std::map<Route, double> shares(const Backend& device, Index n, const std::map<Route, double>& seconds,
                               double duration = 20, double disturbance = 1) {
  omp_set_num_threads(16);
  std::map<Route, double> spent;
  double quiet_at = 0;
  for (double now = 0; now < duration;) {
    const Forecast forecast(product_of(n), device, 1, true);
    const Route route = forecast.choice();
    const double taken = seconds.at(route) * (route == Route::gpu && now < quiet_at ? disturbance : 1);
    forecast.learn(route, taken);
    spent[route] += taken / duration;
    now += taken;
    if (route != Route::gpu) quiet_at = now + 0.1;
  }
  return spent;
}

TEST(CostModel, FollowsTheMeasurementsWhenTheyChange) {
  const check::CheckBackend device(10);
  EXPECT_GT(shares(device, 384, {{Route::cpu, 3e-4}, {Route::gpu, 6e-4}, {Route::both, 1}})[Route::cpu], 0.95);
  EXPECT_GT(shares(device, 384, {{Route::cpu, 9e-4}, {Route::gpu, 3e-4}, {Route::both, 1}})[Route::gpu], 0.95);
}

TEST(CostModel, SeesThroughTheThreadsThatTheCpuLeavesSpinning) {
  const check::CheckBackend device(14);
  const std::map<Route, double> seconds{{Route::cpu, 6e-4}, {Route::gpu, 4e-4}, {Route::both, 1}};
  EXPECT_GT(shares(device, 384, seconds, 2, 5)[Route::gpu], 0.95);
  EXPECT_GT(shares(device, 384, seconds, 20, 5)[Route::gpu], 0.99);
}

TEST(CostModel, MakesNoTrialInABriefProgram) {
  const check::CheckBackend device(15);
  EXPECT_EQ(shares(device, 256, {{Route::cpu, 1e-4}, {Route::gpu, 1e-4}, {Route::both, 1}}, 0.015).size(), 1U);
}

TEST(CostModel, SharesACallOnlyWhereThatIsSeenToPay) {
  const check::CheckBackend device(11);
  EXPECT_GT(shares(device, 1024, {{Route::cpu, 0.02}, {Route::gpu, 0.02}, {Route::both, 0.014}})[Route::both], 0.95);
  EXPECT_LT(shares(device, 768, {{Route::cpu, 0.02}, {Route::gpu, 0.02}, {Route::both, 0.03}})[Route::both], 0.01);
}

TEST(CostModel, NeverExperimentsWithALongCall) {
  const check::CheckBackend device(12);
  const auto counts = shares(device, 16384, {{Route::cpu, 0.1}, {Route::gpu, 0.1}, {Route::both, 0.1}});
  EXPECT_EQ(counts.size(), 1U);
}

TEST(CostModel, TheCpusShareMovesUntilBothSidesFinishTogether) {
  const check::CheckBackend device(13);
  const Forecast forecast(product_of(4096), device, 1, false);
  for (int call = 0; call < 30; ++call) {
    const double share = forecast.cpu_share();
    forecast.learn_balance(share, 19 * share, 1 - share);
  }
  EXPECT_NEAR(forecast.cpu_share(), 0.05, 1e-6);
}

}  // namespace
}  // namespace heddle::detail
