// The functions of hip/detail/cpu_runtime.h.

#include <cstdint>
#include <string>
#include <vector>

#include "faces/cxx/for_hip.hpp"
#include "faces/hip/cpu/block.hpp"
#include "faces/hip/state.hpp"

using namespace heddle;
using hip::Block;

namespace {

struct Launch {
  heddle_hip::Kernel kernel;
  std::vector<std::byte> arguments;
  Launch* outer;  // Working out one launch's sizes may make another launch.
};

// It has no destructor, so exit handlers can launch.
[[gnu::tls_model("initial-exec")]] thread_local Launch* pending = nullptr;

std::string text_of(dim3 size) {
  return std::to_string(size.x) + " by " + std::to_string(size.y) + " by " + std::to_string(size.z);
}

// Empty if there is none.
std::string fault_in(dim3 grid, dim3 block) {
  const double threads = 1.0 * block.x * block.y * block.z;
  if (threads < 1 || threads > HEDDLE_CPU_BLOCK_THREADS)
    return "a block has from 1 to " + std::to_string(HEDDLE_CPU_BLOCK_THREADS) + " threads, not " + text_of(block);
  if (grid.x == 0 || grid.y == 0 || grid.z == 0 || grid.x > INT32_MAX || grid.y > 65536 || grid.z > 65536)
    return "a grid cannot be " + text_of(grid);
  return {};
}

void run_grid(const heddle_hip::Kernel& kernel, dim3 grid, dim3 block) {
  for_hip::on_cores(Index{grid.x} * grid.y * grid.z, [&](Index first, Index end) {
    gridDim = grid;
    blockDim = block;
    const Index row = first / grid.x;
    blockIdx = {static_cast<unsigned>(first % grid.x), static_cast<unsigned>(row % grid.y),
                static_cast<unsigned>(row / grid.y)};
    Block::own().run(kernel, end - first);
  });
}

}  // namespace

void heddle_hip_set_kernel(const heddle_hip::Kernel& kernel) {
  const auto* bytes = static_cast<const std::byte*>(kernel.body);
  pending = new Launch{kernel, {bytes, bytes + kernel.bytes}, pending};
  pending->kernel.body = pending->arguments.data();
}

hipError_t heddle_hip_launch(dim3 grid, dim3 block, size_t shared_bytes, hipStream_t stream) {
  if (pending == nullptr) return heddle_hip_report(hipErrorInvalidDeviceFunction, "the function is not a kernel");
  const std::shared_ptr<const Launch> launch(std::exchange(pending, pending->outer));
  if (Block::running() != nullptr) return heddle_hip_report(hipErrorNotSupported, "a kernel cannot launch another");
  if (const std::string fault = fault_in(grid, block); !fault.empty())
    return heddle_hip_report(hipErrorInvalidConfiguration, fault.c_str());
  if (shared_bytes > HEDDLE_CPU_SHARED_BYTES)
    return heddle_hip_report(hipErrorInvalidValue, "a block has at most 64 KiB of dynamic shared memory");
  return hip::launch_cpu_kernel(stream, launch->kernel.name, launch->arguments,
                                [=] { run_grid(launch->kernel, grid, block); });
}

bool heddle_hip_in_kernel() { return Block::running() != nullptr; }

int heddle_hip_barrier(bool vote) {
  Block* block = Block::running();
  return block != nullptr ? block->barrier(vote) : static_cast<int>(vote);
}

void heddle_hip_exchange(heddle_hip::Exchange& own) {
  if (Block* block = Block::running()) block->exchange(own);
}

void* heddle_hip_dynamic_shared() { return Block::own().dynamic_shared(); }
