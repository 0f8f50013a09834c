#include "cuda/pinning.hpp"

#include <sys/mman.h>

#include <mutex>
#include <span>
#include <vector>

#include "core/process.hpp"
#include "cuda/driver.hpp"

namespace heddle::detail::gpu {
namespace {

struct Blocks {
  std::mutex mutex;
  std::vector<std::span<std::byte>> all;
};

cudaError_t pin(std::span<std::byte> block) {
  return cudaHostRegister(block.data(), block.size(), cudaHostRegisterPortable | cudaHostRegisterMapped);
}

}  // namespace

void* allocate_persistent_pinned(std::size_t bytes) {
  // A shared mapping is not copied on write after a fork, so the parent keeps the pages that the GPU has mapped.
  void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (data == MAP_FAILED) fail_with(cudaErrorMemoryAllocation, "pinning memory");
  const std::span block(static_cast<std::byte*>(data), bytes);
  if (const cudaError_t error = pin(block); error != cudaSuccess) {
    munmap(data, bytes);
    fail_with(error, "pinning memory");
  }
  const std::lock_guard lock(immortal<Blocks>().mutex);
  immortal<Blocks>().all.push_back(block);
  return data;
}

void pin_again() {
  const std::lock_guard lock(immortal<Blocks>().mutex);
  for (const std::span<std::byte> block : immortal<Blocks>().all) {
    // Another GPU's context may have kept it pinned.
    if (pin(block) != cudaSuccess) cudaGetLastError();
  }
}

}  // namespace heddle::detail::gpu
