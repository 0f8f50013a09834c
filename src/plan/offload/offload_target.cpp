#include "plan/offload/offload_target.hpp"

#include "core/fork_guard.hpp"
#include "core/process.hpp"
#include "core/rank.hpp"
#include "plan/devices.hpp"
#include "plan/host/reservation.hpp"
#include "plan/host/staged_copier.hpp"
#include "plan/host/staged_solver.hpp"
#include "plan/host/tile_scheduler.hpp"

namespace heddle::detail {
namespace {

constexpr const char* routine = "the GPU's part";

void run_packed(GpuBackend& device, PackedStep packed_step, const OperandSpaces& spaces, HostMemory& memory) {
  StagedCopier copier(routine, device, &memory);
  const Reservation reservation(copier.upload_queue(), packed_step.bytes, packed_step.bytes);
  for (const Use& use : packed_uses(packed_step.step, spaces))
    use.operand->data = reservation.data() + (static_cast<std::byte*>(use.operand->data) - packed_step.data);
  const auto bytes_at = [](std::byte* data, Index count) { return dense(data, Type::i8, count, 1); };
  copier.upload(bytes_at(reservation.data(), packed_step.bytes), bytes_at(packed_step.data, packed_step.bytes),
                MemorySpace::pageable);
  copier.upload_queue().run(routine, [&](Executor& executor) { return executor.run(packed_step.step); });
  copier.download_queue().start_after(*copier.upload_queue().record());
  try {
    copier.download(bytes_at(packed_step.data, packed_step.written_bytes),
                    bytes_at(reservation.data(), packed_step.written_bytes), MemorySpace::pageable);
    copier.drain();
  } catch (const Error&) {
    wait_ignoring_errors(copier.download_queue());
    throw;
  }
}

}  // namespace

std::vector<Use> packed_uses(Step& step, const OperandSpaces& spaces) {
  std::vector<Use> uses = pageable_uses(step, spaces).arrays;
  if (auto* reduce = std::get_if<Reduce>(&step)) {
    reduce->to_host = false;
    uses.push_back({&reduce->result, false, true});
  }
  return uses;
}

LocalTarget::LocalTarget(GpuBackend& device) : device_(device) {
  // This opens the GPU, so that a full one fails before any call has begun.
  static_cast<void>(device.free_bytes());
  const bool is_named = environment("HEDDLE_DEVICE").find(':') != std::string::npos;
  const Index sharers = ceil_div(rank_in_job().local_count, is_named ? 1 : count_for_ranks(device.properties().kind));
  // Ranks that share a GPU divide half of its memory. The rest is for their contexts and the program's own arrays.
  if (sharers > 1 && environment("HEDDLE_MEMORY_LIMIT").empty())
    set_memory_limit(device, static_cast<Index>(device.properties().memory_bytes) / 2 / sharers);
}

void LocalTarget::run(const OffloadTask& task, HostMemory& memory) {
  // A forked child could not release the reservation and the ring of a call in progress.
  const ForkGuard hold;
  if (const auto* packed_step = std::get_if<PackedStep>(&task.work))
    return run_packed(device_, *packed_step, task.spaces, memory);
  if (const auto* solver = std::get_if<Solver>(&task.work))
    return run_staged(routine, device_, *solver, task.spaces, memory);
  if (const auto* decomposition = std::get_if<HostDecomposition>(&task.work))
    return run_staged(routine, device_, *decomposition, memory);
  const std::array gpus{&device_};
  const auto start = device_.new_queue(Ordering::independent)->record();
  run_tiled(routine, std::get<Level3>(task.work), task.spaces, gpus, 0, *start, memory);
}

}  // namespace heddle::detail
