#include "cuda/workspace.hpp"

#include "core/fail.hpp"
#include "cuda/driver.hpp"

namespace heddle::detail::cuda {

Workspace::~Workspace() {
  if (data_ != nullptr && cudaFreeAsync(data_, target_.stream) != cudaSuccess) cudaGetLastError();
}

bool Workspace::reserve(Index bytes) {
  if (bytes == 0) return true;
  void* data = nullptr;
  const cudaError_t error = cudaMallocFromPoolAsync(&data, bytes, target_.pool, target_.stream);
  if (error == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    return false;
  }
  check(error, "reserving workspace");
  data_ = data;
  return true;
}

void fail_for_workspace(const Matmul& call, Index bytes) {
  fail(Status::out_of_memory, name_of(call.routine),
       ": the GPU is too full for the least workspace that k = ", call.k(), " needs, ",
       readable_bytes(static_cast<double>(bytes)), "; nothing was written");
}

}  // namespace heddle::detail::cuda
