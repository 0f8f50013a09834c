#pragma once

#include <atomic>

#include "core/gpu_backend.hpp"
#include "cpu/copy.hpp"

namespace heddle::detail {

/// Whether a pageable output was finite before and after the call, as seen while it was copied.
struct OutputWatch {
  std::atomic<bool> was_finite{true};
  std::atomic<bool> is_finite{true};
};

/// How a StagedCopier reads and writes one call's pageable operands. This base class is for the process's own memory.
class HostMemory : public NonCopyable {
 public:
  /// The size of a StagedCopier's ring.
  static constexpr Index ring_bytes = Index{32} << 20;

  /// Each copies between a part of an operand and a slot of the ring.
  virtual void read(const Operand& slot, const Operand& part, bool is_output) {
    cpu::copy_stored(slot, part, is_output ? &output_.was_finite : nullptr);
  }
  virtual void write(const Operand& part, const Operand& slot) {
    cpu::copy_stored(part, slot, &output_.is_finite, cpu::Stores::streaming);
  }

  /// A solver calls this once its inputs are read and the GPU is busy.
  virtual void before_writes() {}

  /// The ring that those copies must use. Null means any.
  [[nodiscard]] virtual std::byte* ring() const { return nullptr; }
  [[nodiscard]] const OutputWatch& output() const { return output_; }

 private:
  OutputWatch output_;
};

}  // namespace heddle::detail
