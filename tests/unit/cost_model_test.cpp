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

// How often each route is chosen in 200 calls that take these times. Each test has a device, and so a history, of its
// own.
std::map<Route, int> choices(const Backend& device, Index n, const std::map<Route, double>& seconds) {
  omp_set_num_threads(16);
  std::map<Route, int> counts;
  for (int call = 0; call < 200; ++call) {
    const Forecast forecast(product_of(n), device, 1, true);
    const Route route = forecast.choice();
    forecast.learn(route, seconds.at(route));
    ++counts[route];
  }
  return counts;
}

TEST(CostModel, FollowsTheMeasurementsWhenTheyChange) {
  const check::CheckBackend device(10);
  EXPECT_GT(choices(device, 384, {{Route::cpu, 3e-4}, {Route::gpu, 6e-4}, {Route::both, 1}})[Route::cpu], 180);
  EXPECT_GT(choices(device, 384, {{Route::cpu, 9e-4}, {Route::gpu, 3e-4}, {Route::both, 1}})[Route::gpu], 150);
}

TEST(CostModel, SharesACallOnlyWhereThatIsSeenToPay) {
  const check::CheckBackend device(11);
  EXPECT_GT(choices(device, 1024, {{Route::cpu, 0.02}, {Route::gpu, 0.02}, {Route::both, 0.014}})[Route::both], 180);
  EXPECT_LT(choices(device, 768, {{Route::cpu, 0.02}, {Route::gpu, 0.02}, {Route::both, 0.03}})[Route::both], 5);
}

TEST(CostModel, NeverExperimentsWithALongCall) {
  const check::CheckBackend device(12);
  const auto counts = choices(device, 16384, {{Route::cpu, 0.1}, {Route::gpu, 0.1}, {Route::both, 0.1}});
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
