/// Seeded programs of small calls that lean hard on the order of a stream.
#pragma once

#include <array>
#include <cstdint>
#include <heddle/heddle.hpp>
#include <vector>

namespace heddle::test {

/// Streams and handles, which several programs may share at once.
class Stage {
 public:
  /// The null stream, two that are ordered with it, and one that is not.
  static constexpr int streams = 4;

  /// A serial stage has the null stream in all four places, and no merging.
  enum Kind { merged, unmerged, serial };

  Stage(Device device, Kind kind);

  [[nodiscard]] bool merging() const { return merging_; }
  [[nodiscard]] Handle& handle(int stream, PointerMode mode) { return handles_[2 * stream + static_cast<int>(mode)]; }

 private:
  bool merging_;
  std::vector<Handle> handles_;
};

struct Trace {
  std::vector<std::byte> bytes;  ///< Everything that the program copied to the host, from first to last.
  int merged_calls = 0;
  double finite_share = 0;  ///< Of its floating-point values at the end. NaN would hide a wrong order.
};

/// The program is correctly synchronised, has memory of its own, and depends on the seed alone. With no merging on the
/// stage, its batches and grouped calls become plain calls.
Trace run_random_program(Stage& stage, std::uint64_t seed, int steps);

}  // namespace heddle::test
