#include "plan/offload/snapshot.hpp"

#include <sys/mman.h>

#include "core/fail.hpp"
#include "core/spare_memory.hpp"
#include "cpu/executor.hpp"
#include "plan/factor/steps.hpp"
#include "plan/host/staged_copier.hpp"
#include "plan/host/uses.hpp"

namespace heddle::detail {

Snapshot::Snapshot(Solver call) {
  Index bytes = 0;
  for (const Use& use : uses_of(call)) {
    if (!use.read || !use.written) continue;
    arrays_.push_back({stored_part(*use.operand)});
    bytes += compact_bytes(*use.operand);
  }
  // Linux grants more memory than it has, and kills the process that then uses it.
  constexpr Index always_spare = Index{64} << 20;
  if (bytes > always_spare && bytes > spare_host_bytes() / 2)
    fail(Status::out_of_memory, "the host cannot spare ", readable_bytes(static_cast<double>(bytes)), " for a copy");
  memory_ = cpu::host_workspace(bytes);
  // Huge pages spare most of the faults.
  constexpr std::size_t huge_page = 2 << 20;
  void* start = memory_.get();
  if (auto room = static_cast<std::size_t>(bytes); std::align(huge_page, huge_page, start, room) != nullptr)
    madvise(start, room / huge_page * huge_page, MADV_HUGEPAGE);
  std::byte* next = memory_.get();
  for (Kept& array : arrays_)
    array.copy = compact(array.original, std::exchange(next, next + compact_bytes(array.original)));
}

void Snapshot::before_writes() {
  for (const Kept& array : arrays_) copy_compact(array.copy, array.original);
  is_taken_ = true;
}

void Snapshot::restore() const {
  if (!is_taken_) return;
  for (const Kept& array : arrays_) copy_compact(array.original, array.copy);
}

}  // namespace heddle::detail
