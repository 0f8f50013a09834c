#pragma once

#include <heddle/error.hpp>
#include <heddle/handle.hpp>
#include <optional>

#include "plan/offload/offload_target.hpp"

namespace heddle::detail {

/// Runs one call of an unmodified program on an OffloadTarget, with no risk to its data. If it throws, the call's
/// output is unchanged. If the target fails after the first write, the CPU finishes the call.
class Offloader {
 public:
  explicit Offloader(OffloadTarget& target) : target_(target) {}

  /// Each takes one item, and returns a name for what ran.
  std::string_view run(const Level3& call, const OperandSpaces& spaces);
  std::string_view run(const Step& step, const OperandSpaces& spaces);
  /// It throws Status::invalid_value if a result is not finite, since LAPACKs differ in which are, and in their flags.
  std::string_view run(const Solver& call, const OperandSpaces& spaces, Placement placement);

  /// Why the CPU finished the call, if it did.
  [[nodiscard]] const std::optional<Error>& gpu_failure() const { return gpu_failure_; }

 private:
  void stage(const Solver& call, const OperandSpaces& spaces);

  OffloadTarget& target_;
  std::optional<Error> gpu_failure_;
};

}  // namespace heddle::detail
