#pragma once

#include <cstddef>
#include <cstdint>

#include "core/chips.hpp"
#include "core/packed_operand.hpp"
#include "gpu/runtime.hpp"

namespace heddle::detail::gpu {

/// What the choice and the launch of a kernel may depend on.
struct Chip {
  const ChipModel* model = nullptr;
  int multiprocessors = 0;
  std::size_t max_pitch = 0;  ///< The largest pitch of a 2-D copy.
  /// The row whose rates the vendor's BLAS has, which HEDDLE_CHIP does not limit. It is null if that may not be used.
  const ChipModel* vendor = nullptr;
  bool sums_in_runs = false;  ///< See Executor::run_in_runs.
  std::size_t memory_bytes = 0;
};

/// A kernel's last block writes `value` to `flag`, if there is one. The blocks count themselves in their `slot`.
struct Completion {
  static constexpr int slots = 512;
  std::uint64_t* flag = nullptr;
  std::uint64_t value = 0;
  int slot = 0;
  bool writes_host = true;
};

/// The unused part of a host tile's workspace.
struct Arena {
  std::byte* next = nullptr;
  std::int64_t bytes = 0;
};

class GraphMemory;
class PoolTrimmer;

/// Where a call's kernels go.
struct Target {
  Chip chip;
  api::Stream stream = nullptr;
  api::Pool pool = nullptr;
  GraphMemory* graph_memory = nullptr;  ///< It replaces the pool during a graph capture.
  PoolTrimmer* trimmer = nullptr;
  std::uint64_t epoch = 0;                ///< The context's epoch, which also identifies the GPU.
  std::byte* fallback = nullptr;          ///< If set, min_workspace bytes that a product can fall back on.
  Arena* arena = nullptr;                 ///< If it has memory, that replaces the pool.
  bool wants_fine_moduli = false;         ///< See Executor::begin_solver.
  const PackedOperand* packed = nullptr;  ///< See Executor::use_packed.
  Completion completion{};                ///< Only for one small call.
};

}  // namespace heddle::detail::gpu
