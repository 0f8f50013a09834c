#include "plan/offload/snapshot.hpp"

#include "plan/factor/steps.hpp"
#include "plan/host/staged_copier.hpp"
#include "plan/host/uses.hpp"
#include "plan/offload/spare_workspace.hpp"

namespace heddle::detail {

Snapshot::Snapshot(Solver call) {
  Index bytes = 0;
  for (const Use& use : uses_of(call)) {
    if (!use.read || !use.written) continue;
    arrays_.push_back({stored_part(*use.operand)});
    bytes += compact_bytes(*use.operand);
  }
  memory_ = spare_workspace(bytes);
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
