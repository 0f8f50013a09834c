/// A GPU that works on copies of an unmodified program's memory, and never touches the memory itself.
#pragma once

#include <variant>

#include "plan/compose.hpp"
#include "plan/host/host_memory.hpp"
#include "plan/host/staged_decomposition.hpp"
#include "plan/host/uses.hpp"

namespace heddle::detail {

/// A step whose arrays have been copied into one buffer, with the outputs first.
struct PackedStep {
  Step step;
  std::byte* data = nullptr;
  Index bytes = 0;
  Index written_bytes = 0;
};

/// One call. It is plain data, so it may cross to another process.
struct OffloadTask {
  std::variant<Level3, Solver, HostDecomposition, PackedStep> work;
  OperandSpaces spaces;  ///< All are pageable.
};

class OffloadTarget : public NonCopyable {
 public:
  [[nodiscard]] virtual const DeviceProperties& properties() const = 0;
  /// It throws Status::out_of_memory only if nothing was written.
  virtual void run(const OffloadTask& task, HostMemory& memory) = 0;
};

/// A device of this process. It takes no more than this rank's share of the memory.
class LocalTarget final : public OffloadTarget {
 public:
  explicit LocalTarget(GpuBackend& device);

  [[nodiscard]] const DeviceProperties& properties() const override { return device_.properties(); }
  void run(const OffloadTask& task, HostMemory& memory) override;

 private:
  GpuBackend& device_;
};

/// The arrays that a packed step holds: the pageable ones, and a reduction's result.
std::vector<Use> packed_uses(Step& step, const OperandSpaces& spaces);

}  // namespace heddle::detail
