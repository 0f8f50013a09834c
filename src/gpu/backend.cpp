#include "gpu/backend.hpp"

#include "core/fail.hpp"
#include "gpu/family.hpp"
#include "gpu/workspace.hpp"

namespace heddle::detail::gpu {

RuntimeBackend::RuntimeBackend(int index, std::string model, std::string architecture, std::size_t memory_bytes,
                               const Chip& chip)
    : GpuBackend({.kind = platform::kind,
                  .index = index,
                  .name = text(HEDDLE_PLATFORM ":", index),
                  .model = std::move(model),
                  .architecture = std::move(architecture),
                  .processors = chip.multiprocessors,
                  .memory_bytes = memory_bytes}),
      chip_(chip),
      context_(index, memory_bytes) {
  chip_.memory_bytes = memory_bytes;
}

void RuntimeBackend::reclaim_from_graphs() {
  if (GraphMemory* memory = graph_memory()) memory->reclaim(context_.epoch());
}

std::size_t RuntimeBackend::free_bytes() {
  const Context::Scope scope(context_);
  reclaim_from_graphs();
  std::size_t free = 0;
  std::size_t total = 0;
  check(api::memory_info(&free, &total), "asking for the free memory");
  return free;
}

void RuntimeBackend::wait() { context_.await(api::device_synchronize); }

void* RuntimeBackend::allocate(std::size_t bytes, Memory kind) {
  const Context::Scope scope(context_);
  void* data = nullptr;
  api::Error error = api::success;
  if (kind != Memory::device) {
    error = platform::allocate_pinned(&data, bytes);
  } else if (error = api::malloc(&data, bytes); error == api::out_of_memory) {
    tolerate(error);
    reclaim_from_graphs();
    check(api::pool_trim_to(context_.pool(), std::size_t{0}), "releasing idle workspace");
    error = api::malloc(&data, bytes);
  }
  if (error == api::out_of_memory) return tolerate(error), nullptr;
  check(error, "allocating memory");
  return data;
}

// Both calls wait for the GPU. Unlike a wait for the device, they do not break another thread's graph capture.
void RuntimeBackend::deallocate(void* data, Memory kind) {
  context_.await([&] { return kind != Memory::device ? platform::free_pinned(data) : free_when_idle(data); });
}

bool RuntimeBackend::pin(void* data, std::size_t bytes) {
  const Context::Scope scope(context_);
  return tolerate(api::host_register(data, bytes, api::for_every_gpu));
}

void RuntimeBackend::unpin(void* data) {
  context_.await([&] { return api::host_unregister(data); });
}

std::uint64_t RuntimeBackend::epoch() {
  const Context::Scope scope(context_);
  return context_.epoch();
}

Index RuntimeBackend::min_workspace(Type type, Index k) const {
  // A call may hold one such workspace in reserve while a product takes another.
  return 2 * round_up(gpu::min_workspace(chip_, type, k), workspace_alignment);
}

}  // namespace heddle::detail::gpu
