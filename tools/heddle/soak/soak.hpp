/// `heddle bench soak`: random routines, sizes and kinds of memory from many threads, with every result checked.
#pragma once

#include <cstdint>
#include <heddle/types.hpp>
#include <optional>
#include <string>

namespace heddle::command {

struct SoakOptions {
  std::string device;
  int threads = 8;
  double seconds = 30;
  double repeat_seconds = 0;
  std::optional<double> stall_seconds;
  std::optional<Index> size;
  std::optional<std::uint64_t> seed;
  std::string format = "table";
};

/// False if any result was wrong.
bool soak(const SoakOptions& options);

}  // namespace heddle::command
