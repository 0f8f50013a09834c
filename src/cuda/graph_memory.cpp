#include "cuda/graph_memory.hpp"

#include "cuda/driver.hpp"

namespace heddle::detail::gpu {

cudaStream_t CudaGraphMemory::own_stream(std::uint64_t epoch) {
  if (stream_ == nullptr || epoch_ != epoch)
    check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "creating a stream");
  epoch_ = epoch;
  return stream_;
}

CudaGraphMemory::Block* CudaGraphMemory::block_for(const Target& target, std::uint64_t capture, cudaGraph_t graph,
                                                   std::size_t bytes) {
  constexpr const char* doing = "giving a graph its workspace";
  const std::lock_guard lock(mutex_);
  for (Block& block : blocks_) {
    if (block.capture == capture && block.stream == target.stream && block.bytes >= bytes &&
        !block.is_in_use.exchange(true))
      return &block;
  }
  void* data = from_pool({.stream = own_stream(target.epoch), .pool = target.pool, .trimmer = target.trimmer}, bytes);
  if (data == nullptr) return nullptr;

  Block& block = blocks_.emplace_back(data, bytes, capture, target.stream, true, false, this);
  const auto orphan = [](void* given) {
    auto& gone = *static_cast<Block*>(given);
    CudaGraphMemory& owner = *gone.owner;
    gone.is_orphan = true;
    owner.has_orphans_ = true;
  };
  cudaUserObject_t reference = nullptr;
  cudaError_t error = cudaStreamSynchronize(stream_);
  if (error == cudaSuccess) error = cudaUserObjectCreate(&reference, &block, orphan, 1, cudaUserObjectNoDestructorSync);
  if (error != cudaSuccess) {
    orphan(&block);
  } else {
    error = cudaGraphRetainUserObject(graph, reference);
    cudaUserObjectRelease(reference);
  }
  check(error, doing);
  return &block;
}

std::optional<GraphMemory::Loan> CudaGraphMemory::lend(const Target& target, std::size_t bytes) {
  reclaim(target.epoch);
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  unsigned long long capture = 0;  // NOLINT(google-runtime-int): it is CUDA's type.
  cudaGraph_t graph = nullptr;
  check(cudaStreamGetCaptureInfo(target.stream, &status, &capture, &graph), "asking about graph capture");
  if (status != cudaStreamCaptureStatusActive) return std::nullopt;
  Block* block = block_for(target, capture, graph, bytes);
  return block != nullptr ? Loan{block->data, &block->is_in_use} : Loan{};
}

void CudaGraphMemory::reclaim(std::uint64_t epoch) {
  if (!has_orphans_ || !has_orphans_.exchange(false)) return;
  const std::lock_guard lock(mutex_);
  blocks_.remove_if([&](const Block& block) {
    if (!block.is_orphan) return false;
    if (cudaFreeAsync(block.data, own_stream(epoch)) != cudaSuccess) cudaGetLastError();
    return true;
  });
  check(cudaStreamSynchronize(own_stream(epoch)), "freeing a graph's workspace");
}

}  // namespace heddle::detail::gpu
