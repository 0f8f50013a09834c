/// What `heddle bench` is asked to measure.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "bench/case.hpp"

namespace heddle::command {

/// The values that `data` takes.
inline std::set<std::string> data_names() {
  std::set<std::string> names{"signed", "positive"};
  names.insert(pattern_names.begin() + 1, pattern_names.end());
  names.insert(catalog::conditioning_names.begin() + 1, catalog::conditioning_names.end());
  return names;
}

struct Options {
  static constexpr Index default_band = 128;

  std::string routine;
  std::string cases;
  std::vector<std::string> types{"f32"};
  std::vector<Index> sizes;
  std::optional<Index> m, n, k, nrhs, lda, ldb, ldc;
  Index kl = default_band;
  Index ku = default_band;
  std::string uplo = "L";
  std::string side = "L";
  std::string diag = "N";
  std::vector<std::string> transa{"N"};
  std::vector<std::string> transb{"N"};
  Index incx = 1;
  Index incy = 1;
  std::optional<double> alpha;
  double beta = 0;
  std::vector<std::string> data{"signed"};
  bool prepared = false;

  std::optional<int> calls, batch;
  std::optional<Index> min_edge;
  bool wait_each = false;
  bool one_output = false;
  std::vector<std::string> names;

  std::vector<std::string> memories{"device"};
  std::vector<std::string> placements{""};

  std::string device;
  std::string math;
  std::vector<int> threads{1};
  bool verify = false;
  std::string peer;
  int rounds = 2;
  std::optional<double> round_seconds;
  std::string format = "table";
};

/// One case for each combination of the options that take lists.
std::vector<Case> cases_of(const Options& options);

}  // namespace heddle::command
