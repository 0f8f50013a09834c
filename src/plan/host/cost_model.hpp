/// Predicts the time of a level-3 call on host operands. Rough rates give a first guess. The measured times of earlier
/// calls, of the same type and about the same size, then correct it.
#pragma once

#include <array>
#include <string>

#include "plan/compose.hpp"

namespace heddle::detail {

enum class Route { cpu, gpu, both };

class Forecast {
 public:
  /// With `gpus` devices like this one.
  Forecast(const Level3& call, const Backend& device, int gpus, bool pageable);

  /// Whether the CPU would be done before a GPU could start.
  static bool is_tiny(const Level3& call);

  /// The quickest; or, for a run of calls now and then, one that is close, so as to measure it.
  [[nodiscard]] Route choice(bool may_share = true) const;
  [[nodiscard]] double seconds(Route route) const;
  /// The part of the work that lets the CPU finish with the GPUs.
  [[nodiscard]] double cpu_share() const;
  [[nodiscard]] std::string text() const;

  void learn(Route route, double seconds) const;
  /// From a call of which the CPU had `share`, and the times at which each side finished.
  void learn_balance(double share, double cpu_seconds, double gpu_seconds) const;

  struct History;

 private:
  [[nodiscard]] bool is_new(Route route) const;
  [[nodiscard]] double settling_seconds(Route route) const;

  std::array<double, 3> guesses_{};
  History& history_;
  bool threaded_;
};

}  // namespace heddle::detail
