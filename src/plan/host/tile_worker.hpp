#pragma once

#include <array>
#include <optional>

#include "plan/host/reservation.hpp"
#include "plan/host/staged_copier.hpp"
#include "plan/host/tiling.hpp"

namespace heddle::detail {

/// One GPU's part in a level-3 call on host operands, with upload, compute and download overlapped. On pinned operands
/// it only fills queues, and never waits.
class TileWorker : NonCopyable {
 public:
  /// Reserves all the memory that the worker will use, for up to `columns` of C at a time, or throws. Its work starts
  /// after `start`.
  TileWorker(const char* routine, GpuBackend& device, const Level3& call, const OperandSpaces& spaces, Index columns,
             const Marker& start, HostMemory& pageable);
  ~TileWorker() override;

  [[nodiscard]] const Tiling& tiling() const { return tiling_; }

  /// Computes up to tiling().width columns of one item of the call.
  void run(const Level3& item, Index j, Index width);
  /// Returns a marker for the end of the work. Results in pageable memory are already complete.
  [[nodiscard]] std::shared_ptr<const Marker> finish();
  /// Waits for the work, and drops its failures.
  void wait_ignoring_errors() noexcept;

 private:
  using MarkerPtr = std::shared_ptr<const Marker>;

  struct Block {
    Operand source;
    Operand output;
    Operand sums;  // The block on the GPU.
  };

  void run_block(const Level3& item, Index i, Index j, Index height, Index width);
  void run_term(Math math, Term term, const Block& block, bool first, bool last);
  Operand fetch(const Operand& x, std::byte* buffer);
  void load(const Operand& to, const Operand& from, const Coefficient& gate);
  PackedOperand pack(const Operand& a, Math math);
  void compute(const Level3& step, const PackedOperand& packed);
  [[nodiscard]] std::byte* workspace() const {
    return reservation_->data() + tiling_.bytes() - tiling_.workspace_bytes;
  }

  const char* routine_;
  const OperandSpaces& spaces_;
  Index edge_;  // The shorter side of the whole C.
  bool is_backwards_;
  StagedCopier copier_;
  std::shared_ptr<Queue> compute_;
  std::optional<Reservation> reservation_;
  Tiling tiling_;
  Index least_workspace_ = 0;

  std::size_t terms_done_ = 0;
  std::array<MarkerPtr, 2> panels_free_;
  bool finished_ = false;
};

}  // namespace heddle::detail
