/// It takes the place of tools/tune/bare_gpu.hpp, with host memory and the simulated kernels.
#pragma once

#include <cstdlib>
#include <cstring>
#include <memory>

#include "gpu/plan.hpp"
#include "gpu/workspace.hpp"

namespace heddle::detail::gpu {

class BareGpu {
 public:
  using Memory = std::shared_ptr<std::byte>;

  explicit BareGpu(const ChipModel& model, Index workspace_bytes = Index{32} << 20, const ChipModel* vendor = nullptr)
      : workspace_(allocate(workspace_bytes)),
        arena_{workspace_.get(), workspace_bytes},
        target_{{&model, 132, 0, vendor}} {
    target_.arena = &arena_;
    std::memset(arena_.next, 0xff, arena_.bytes);
  }

  /// The same chip, with a stand-in for cuBLAS and room for its workspace.
  static BareGpu with_vendor(const ChipModel& model) { return BareGpu(model, Index{64} << 20, &model); }

  [[nodiscard]] const Target& target() const { return target_; }

  void begin_solver() { target_.wants_fine_moduli = true; }
  void sum_in_runs() { target_.chip.sums_in_runs = true; }

  static void copy(void* to, const void* from, std::size_t bytes) { std::memcpy(to, from, bytes); }
  static Memory copy_of(const void* data, std::size_t bytes) {
    Memory memory = allocate(static_cast<Index>(bytes));
    copy(memory.get(), data, bytes);
    return memory;
  }

  /// Poisons the workspace again, so that no call can rely on what an earlier one left.
  void wait() const { std::memset(arena_.next, 0xff, arena_.bytes); }

 private:
  static Memory allocate(Index bytes) {
    constexpr std::align_val_t alignment{workspace_alignment};
    return {static_cast<std::byte*>(operator new(bytes, alignment)),
            [](void* data) { operator delete(data, alignment); }};
  }

  Memory workspace_;
  Arena arena_;
  Target target_;
};

}  // namespace heddle::detail::gpu
