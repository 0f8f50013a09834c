#include "faces/cxx/for_hip.hpp"

#include "check/backend.hpp"
#include "check/watched_memory.hpp"
#include "core/access.hpp"
#include "core/fail.hpp"
#include "cpu/copy_pool.hpp"
#include "cpu/threads.hpp"
#include "plan/allocations.hpp"
#include "plan/devices.hpp"
#include "plan/machine.hpp"
#include "plan/merge/merging_queue.hpp"
#include "plan/offload/eigen.hpp"

namespace heddle::for_hip {

using namespace detail;

namespace {

GpuBackend* gpu_of(Device device) { return gpu_behind(Access::backend(device)); }
GpuQueue& gpu_queue_of(const Stream& stream) { return MergingQueue::of(*Access::queue(stream))->flushed(); }

}  // namespace

int cuda_attribute(Device device, int attribute) { return gpu_of(device)->attribute(attribute); }

Stream new_stream(Device device, Ordering ordering, int priority) {
  const Stream stream(device, ordering);
  if (priority != 0 && gpu_of(device) != nullptr) gpu_queue_of(stream).set_priority(priority);
  return stream;
}

void watch(Device device, void* data) {
  if (data != nullptr && device.properties().kind == DeviceKind::check)
    check_simulator(device.properties().index).watch(data);
}

void register_memory(Device device, void* data, std::size_t bytes) {
  if (GpuBackend* gpu = gpu_of(device); gpu != nullptr && !gpu->pin(data, bytes))
    fail(Status::invalid_value, "the driver cannot pin the ", bytes, " bytes at ", data);
}

void unregister_memory(Device device, void* data) {
  device.wait();
  if (GpuBackend* gpu = gpu_of(device)) gpu->unpin(data);
}

Allocation allocation_holding(Device current, const void* address) {
  if (const auto own = whole_allocation_at(address)) return {Access::device(*own->backend), own->kind};
  if (gpu_of(current) == nullptr) return {current};
  const MemorySpace space = gpu_of(current)->space_of(address);
  if (space == MemorySpace::pageable) return {current};
  return space == MemorySpace::pinned ? Allocation{current, Memory::pinned}
                                      : Allocation{Device::holding(address), Memory::device};
}

void run_kernel(const Stream& stream, const char* name, std::span<const std::byte> arguments,
                std::function<void()> kernel) {
  if (gpu_of(stream.device()) == nullptr) return stream.run_on_host(std::move(kernel));
  gpu_queue_of(stream).run_cpu_kernel(name, arguments, std::move(kernel));
}

void on_cores(Index count, const std::function<void(Index, Index)>& f) {
  const int threads = this_host().cores;
  const Index pieces = std::min(count, Index{8} * threads);
  const auto start = [&](Index piece) { return piece * (count / pieces) + std::min(piece, count % pieces); };
  const bool is_watched = detail::check::is_running_on_device();
  cpu::pool_for(pieces, threads, [&](Index piece, int /*thread*/) {
    const auto run_piece = [&] { f(start(piece), start(piece + 1)); };
    is_watched ? detail::check::help_on_device(run_piece) : run_piece();
  });
}

void begin_capture(const Stream& stream, int mode) {
  static_cast<void>(stream.native());
  gpu_queue_of(stream).begin_capture(mode);
}

std::function<void(const Stream&)> end_capture(const Stream& stream) {
  return [graph = gpu_queue_of(stream).end_capture()](const Stream& on) { gpu_queue_of(on).launch_graph(graph); };
}

int eigen(Device device, Matrix a, void* values, bool wants_vectors) {
  Operand whole = dense(a.data, a.type, a.rows, a.cols, a.ld);
  (a.form.triangle == Triangle::lower ? whole.band.above : whole.band.below) = 0;
  whole.structure = is_complex(a.type) ? Structure::hermitian : Structure::symmetric;
  return solve_eigenproblem(gpu_of(device), whole, dense(values, real_type(a.type), a.rows, 1), wants_vectors);
}

}  // namespace heddle::for_hip
