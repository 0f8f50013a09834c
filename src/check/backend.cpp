#include "check/backend.hpp"

#include <cxxabi.h>

#include <mutex>

#include "check/memory.hpp"
#include "check/queue.hpp"
#include "check/races.hpp"
#include "core/fail.hpp"

namespace heddle::detail::check {

CheckBackend::CheckBackend(int index)
    : GpuBackend({.kind = DeviceKind::check,
                  .index = index,
                  .name = text("check:", index),
                  .model = "a simulated GPU",
                  .architecture = "check",
                  .processors = 1,
                  .memory_bytes = std::size_t{64} << 30U}),
      null_queue_(make_queue(*this, std::make_shared<TaskQueue>(busy_queues_, TaskQueue::Kind::null))),
      capacity_(properties().memory_bytes) {}

std::size_t CheckBackend::free_bytes() {
  const std::lock_guard lock(mutex_);
  return capacity_ - std::min(capacity_, counts_.bytes_in_use);
}

void CheckBackend::run_all() {
  for (const Position& end : busy_queues_.ends()) end.reach();
}

void CheckBackend::wait() {
  const std::vector<Position> ends = busy_queues_.ends();
  for (const Position& end : ends) end.reach();
  std::optional<Error> first;
  for (const Position& end : ends) {
    try {
      end.report(true);
    } catch (const Error& error) {
      if (!first) first = error;
    }
  }
  if (first) throw std::move(*first);
}

std::shared_ptr<GpuQueue> CheckBackend::new_gpu_queue(Ordering ordering) {
  const TaskQueue::Kind kind =
      ordering == Ordering::independent ? TaskQueue::Kind::independent : TaskQueue::Kind::with_null;
  return make_queue(*this, std::make_shared<TaskQueue>(busy_queues_, kind));
}

std::shared_ptr<GpuQueue> CheckBackend::adopt(NativeStream /*stream*/) {
  fail(Status::invalid_value, "Stream::adopt: the device is ", properties().name,
       ", but a CUDA stream needs a cuda device");
}

bool CheckBackend::reserve(std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  if (bytes > capacity_ - std::min(capacity_, counts_.bytes_in_use)) return false;
  counts_.bytes_in_use += bytes;
  counts_.peak_bytes = std::max(counts_.peak_bytes, counts_.bytes_in_use);
  return true;
}

void* CheckBackend::allocate(std::size_t bytes, Memory kind) {
  if (should_fail(Fault::allocation)) return nullptr;
  if (kind != Memory::device) return create_memory(bytes, true);
  if (!reserve(bytes)) {
    // Queued work may free memory when it runs.
    run_all();
    if (!reserve(bytes)) return nullptr;
  }
  if (void* data = create_memory(bytes, false)) return data;
  const std::lock_guard lock(mutex_);
  counts_.bytes_in_use -= bytes;
  return nullptr;
}

// The caller may be a destructor, so a failure of the queued work is left for the next wait to report.
void CheckBackend::deallocate(void* data, Memory /*kind*/) {
  run_all();
  release(data);
}

MemorySpace CheckBackend::space_of(const void* data) {
  return is_registered(data) ? MemorySpace::pinned : MemorySpace::pageable;
}

bool CheckBackend::pin(void* data, std::size_t bytes) { return register_memory(data, bytes); }
void CheckBackend::unpin(void* data) { destroy_memory(data); }

void CheckBackend::watch(void* data) {
  check_at_exit();
  watch_memory(data);
}

void CheckBackend::watch_all() {
  check_at_exit();
  watch_device_memory();
}

void CheckBackend::check_at_exit() {
  const auto look = [](void* queues) { look_for_races_at_exit(*static_cast<BusyQueues*>(queues)); };
  std::call_once(checks_at_exit_, [&] { abi::__cxa_atexit(look, &busy_queues_, nullptr); });
}

void CheckBackend::release(void* data) {
  const std::size_t bytes = destroy_memory(data);
  const std::lock_guard lock(mutex_);
  counts_.bytes_in_use -= bytes;
}

bool CheckBackend::should_fail(Fault fault) {
  const std::lock_guard lock(mutex_);
  if (fault == Fault::allocation) ++counts_.allocations;
  if (fault == Fault::copy) ++counts_.copies;
  if (fault == Fault::launch) ++counts_.launches;
  Index& left = until_fault_[static_cast<int>(fault)];
  left = std::max<Index>(left, -1) - 1;
  return left == -1;
}

void CheckBackend::inject(Fault fault, Index skip) {
  if (fault < Fault::allocation || fault > Fault::kernel) {
    fail(Status::invalid_value, "check::inject: there is no fault ", static_cast<int>(fault));
  }
  const std::lock_guard lock(mutex_);
  until_fault_[static_cast<int>(fault)] = skip;
}

void CheckBackend::set_capacity(std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  capacity_ = std::min(bytes, properties().memory_bytes);
  counts_.peak_bytes = counts_.bytes_in_use;
}

Counts CheckBackend::counts() {
  const std::lock_guard lock(mutex_);
  return counts_;
}

}  // namespace heddle::detail::check
