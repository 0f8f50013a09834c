#include "plan/offload/offloader.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "cpu/executor.hpp"
#include "cpu/host_blas.hpp"
#include "plan/host/fp_exceptions.hpp"
#include "plan/host/out_of_core.hpp"
#include "plan/host/staged_copier.hpp"
#include "plan/offload/progress.hpp"
#include "plan/offload/snapshot.hpp"

namespace heddle::detail {

std::string_view Offloader::run(const Level3& call, const OperandSpaces& spaces) {
  ProgressTracker progress(call);
  try {
    target_.run({call, spaces}, progress);
  } catch (const std::exception& cause) {
    if (!progress.has_begun()) throw;
    progress.finish_on_cpu();
    gpu_failure_.emplace(Status::device_failure, cause.what());
  }
  raise_exceptions(call, spaces, progress.output());
  return "tiled";
}

void Offloader::stage(const Solver& call, const OperandSpaces& spaces) {
  Snapshot snapshot(call);
  try {
    target_.run({call, spaces}, snapshot);
    if (!snapshot.output().is_finite) fail(Status::invalid_value, "a result is not finite");
  } catch (const std::exception&) {
    snapshot.restore();
    throw;
  }
}

std::string_view Offloader::run(const Solver& call, const OperandSpaces& spaces, Placement placement) {
  check_pivots(call);
  try {
    return stage(call, spaces), "staged";
  } catch (const Error& error) {
    if (error.status() != Status::out_of_memory) throw;
  }
  // From the first write on nothing may throw, so the CPU takes any part that fails.
  const auto ran = [&](const auto& part) {
    try {
      return !gpu_failure_ && (part(), true);
    } catch (const Error& error) {
      if (error.status() == Status::device_failure) gpu_failure_ = error;
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch)
    }
    return false;
  };
  static_cast<void>(cpu::host_blas());
  run_out_of_core(call,
                  {machine_with(target_.properties()), placement,
                   [&](const Solver& part, const OperandSpaces& where) { return ran([&] { stage(part, where); }); },
                   [&](const Level3& part, const OperandSpaces& where) { return ran([&] { run(part, where); }); }});
  return "out-of-core";
}

std::string_view Offloader::run(const Step& step, const OperandSpaces& spaces) {
  PackedStep packed_step{step};
  std::vector<Use> uses = packed_uses(packed_step.step, spaces);
  if (uses.empty()) return cpu::CpuExecutor().run(step);
  std::ranges::partition(uses, &Use::written);
  for (const Use& use : uses) {
    packed_step.bytes += compact_bytes(*use.operand);
    if (use.written) packed_step.written_bytes = packed_step.bytes;
  }
  const auto memory = cpu::host_workspace(packed_step.bytes);
  packed_step.data = memory.get();
  std::vector<Operand> originals;
  std::byte* next = packed_step.data;
  for (const Use& use : uses) {
    const Operand& original = originals.emplace_back(*use.operand);
    *use.operand = compact(original, std::exchange(next, next + compact_bytes(original)));
    if (use.read) copy_compact(*use.operand, original);
  }
  OperandSpaces packed;
  packed.add({.start = packed_step.data, .bytes = static_cast<std::size_t>(packed_step.bytes)}, MemorySpace::pageable);
  HostMemory own;
  target_.run({packed_step, packed}, own);
  for (std::size_t index = 0; index < uses.size() && uses[index].written; ++index)
    copy_compact(originals[index], *uses[index].operand);
  return "staged";
}

}  // namespace heddle::detail
