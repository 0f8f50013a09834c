#include "cuda/workspace.hpp"

#include <utility>

#include "core/fail.hpp"
#include "cuda/driver.hpp"

namespace heddle::detail::cuda {

void* from_pool(const Target& target, std::size_t bytes) {
  void* data = nullptr;
  const cudaError_t error = cudaMallocFromPoolAsync(&data, bytes, target.pool, target.stream);
  if (error == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    return nullptr;
  }
  check(error, "taking memory from the pool");
  return data;
}

Workspace::~Workspace() {
  if (before_.next != nullptr) {
    *target_.arena = before_;
  } else if (data_ != nullptr && cudaFreeAsync(data_, target_.stream) != cudaSuccess) {
    cudaGetLastError();
  }
}

bool Workspace::reserve(Index bytes) {
  if (bytes == 0) return true;
  Arena* arena = target_.arena;
  if (arena == nullptr || arena->next == nullptr) return (data_ = from_pool(target_, bytes)) != nullptr;
  bytes = round_up(bytes, workspace_alignment);
  if (bytes > arena->bytes) return false;
  before_ = std::exchange(*arena, {arena->next + bytes, arena->bytes - bytes});
  data_ = before_.next;
  return true;
}

std::byte* Workspace::require(Index bytes) {
  if (!reserve(bytes)) {
    fail(Status::out_of_memory, "the GPU is too full for the least workspace, ",
         readable_bytes(static_cast<double>(bytes)), "; nothing was written");
  }
  return data();
}

Index least_workspace(Type type, Index k) {
  // Copies of 256 lines of each operand, at up to 8 bytes an element, with room for padding and the guard's records.
  const auto real = [](Index depth) { return Index{2} * 256 * 8 * (depth + 128); };
  // A complex product holds A twice, B and the sums, and runs a real product of twice the depth.
  return is_complex(type) ? (3 * (k + 128) + 256) * 256 * size_of(type) + real(2 * k) : real(k);
}

}  // namespace heddle::detail::cuda
