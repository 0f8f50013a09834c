#pragma once

#include <memory>
#include <vector>

#include "plan/factor/solver.hpp"
#include "plan/host/host_memory.hpp"

namespace heddle::detail {

/// This process's memory, with a copy of the inputs that one solver overwrites. The copy is made while the GPU
/// computes, so that a failure during the downloads loses nothing.
class Snapshot final : public HostMemory {
 public:
  /// The call is one item. This throws Status::out_of_memory unless the host can easily spare the copy.
  explicit Snapshot(Solver call);

  void before_writes() override;
  /// Puts the inputs back, if any may have been written.
  void restore() const;

 private:
  struct Kept {
    Operand original;
    Operand copy;
  };

  std::vector<Kept> arrays_;
  std::unique_ptr<std::byte[]> memory_;
  bool is_taken_ = false;
};

}  // namespace heddle::detail
