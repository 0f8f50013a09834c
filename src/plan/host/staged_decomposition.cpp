#include "plan/host/staged_decomposition.hpp"

#include <utility>

#include "plan/factor/steps.hpp"
#include "plan/host/reservation.hpp"
#include "plan/host/staged_copier.hpp"

namespace heddle::detail {
namespace {

// The arrays on the GPU. A wide matrix is decomposed as its adjoint, so that U and V change places.
struct Copies {
  // With no memory, it only counts bytes.
  Copies(const HostDecomposition& call, std::byte* memory) : is_wide(call.a.rows < call.a.cols) {
    const auto take = [&](const Operand& shape) {
      const Index start = std::exchange(bytes, bytes + compact_bytes(shape));
      return compact(shape, memory != nullptr ? memory + start : nullptr);
    };
    const auto take_transposed = [&](const Operand& x) { return take(dense(nullptr, x.type, x.cols, x.rows)); };
    a = take(call.a);
    step = {call.method, is_wide ? take_transposed(call.a) : a, take(call.values)};
    u = a.plain();
    if (call.method == Decomposition::singular) {
      step.u = u = take(call.u);
      step.v = v = take_transposed(call.vt);
      vt = take(call.vt);
      if (is_wide) std::swap(step.u, step.v);
    }
    step.workspace = memory != nullptr ? memory + bytes : nullptr;
  }

  bool is_wide;
  Index bytes = 0;
  Operand a;
  Operand u;
  Operand v;
  Operand vt;
  Decomposition step;
};

std::string_view decompose(Executor& executor, const Copies& copies) {
  const auto copy_adjoint = [&](const Operand& from, const Operand& to) {
    executor.run(Combine{.alpha = constant(1), .a = adjoint(from), .c = to});
  };
  if (copies.is_wide) copy_adjoint(copies.a, copies.step.a);
  executor.decompose(copies.step);
  if (!copies.vt.empty()) copy_adjoint(copies.v, copies.vt);
  return {};
}

}  // namespace

void run_staged(const char* routine, GpuBackend& device, const HostDecomposition& call, HostMemory& memory) {
  StagedCopier copier(routine, device, &memory);
  Queue& queue = copier.upload_queue();
  const Copies sizes(call, nullptr);
  Index bytes = sizes.bytes;
  queue.run(routine, [&](Executor& executor) { return bytes += executor.workspace_for(sizes.step), ""; });
  const Reservation reservation(queue, bytes, bytes);
  const Copies copies(call, reservation.data());
  try {
    copier.upload(copies.a, call.a, MemorySpace::pageable);
    queue.run(routine, [&](Executor& executor) { return decompose(executor, copies); });
    queue.wait();
    copier.download(call.values, copies.step.values, MemorySpace::pageable);
    copier.download(call.u, copies.u, MemorySpace::pageable);
    if (!call.vt.empty()) copier.download(call.vt, copies.vt, MemorySpace::pageable);
    copier.drain();
    copier.download_queue().wait();
  } catch (const std::exception&) {
    wait_ignoring_errors(queue);
    wait_ignoring_errors(copier.download_queue());
    throw;
  }
}

}  // namespace heddle::detail
