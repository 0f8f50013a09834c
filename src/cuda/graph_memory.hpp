/// Workspace for calls that a CUDA graph is capturing. The graph owns it as a user object. Allocation nodes would
/// prevent the program from cloning the graph, nesting it or instantiating it twice.
#pragma once

#include <cuda_runtime_api.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <list>
#include <mutex>

#include "gpu/workspace.hpp"

namespace heddle::detail::gpu {

/// There is one for each GPU. Its members are called inside a Context::Scope, and it is never destroyed.
class CudaGraphMemory final : public GraphMemory {
 public:
  std::optional<Loan> lend(const Target& target, std::size_t bytes) override;
  /// A user object's destructor may not call CUDA, so it only marks the blocks for this.
  void reclaim(std::uint64_t epoch) override;

 private:
  struct Block {
    void* data;
    std::size_t bytes;
    std::uint64_t capture;
    cudaStream_t stream;
    std::atomic<bool> is_in_use{true};
    std::atomic<bool> is_orphan{false};
    CudaGraphMemory* owner;
  };

  // For a call on a stream which is in that capture of `graph`. Null if the GPU lacks the memory.
  Block* block_for(const Target& target, std::uint64_t capture, cudaGraph_t graph, std::size_t bytes);
  cudaStream_t own_stream(std::uint64_t epoch);

  std::mutex mutex_;
  std::list<Block> blocks_;
  cudaStream_t stream_ = nullptr;  // It is never captured.
  std::uint64_t epoch_ = 0;        // The context's epoch when stream_ was made.
  std::atomic<bool> has_orphans_{false};
};

}  // namespace heddle::detail::gpu
