/// The first GPU without heddle's runtime, for programs that launch plans themselves.
#pragma once

#include <memory>

#include "cuda/backend.hpp"
#include "cuda/driver.hpp"
#include "gpu/plan.hpp"

namespace heddle::detail::gpu {

class BareGpu {
 public:
  using Memory = std::shared_ptr<std::byte>;

  static bool exists() {
    int count = 0;
    return cudaGetDeviceCount(&count) == cudaSuccess && count > 0;
  }

  BareGpu() : target_{first_chip()} {
    check(cudaStreamCreate(&target_.stream), "starting");
    check(cudaDeviceGetDefaultMemPool(&target_.pool, 0), "starting");
    std::uint64_t kept = UINT64_MAX;
    check(cudaMemPoolSetAttribute(target_.pool, cudaMemPoolAttrReleaseThreshold, &kept), "starting");
  }

  [[nodiscard]] const Target& target() const { return target_; }
  void sum_in_runs() { target_.chip.sums_in_runs = true; }

  static void copy(void* to, const void* from, std::size_t bytes) {
    check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), "copying");
  }

  static Memory copy_of(const void* data, std::size_t bytes) {
    void* memory = nullptr;
    check(cudaMalloc(&memory, bytes), "allocating");
    copy(memory, data, bytes);
    return {static_cast<std::byte*>(memory), cudaFree};
  }

  void wait() const { check(cudaStreamSynchronize(target_.stream), "running"); }

 private:
  static Chip first_chip() {
    cudaDeviceProp chip{};
    check(cudaGetDeviceProperties(&chip, 0), "starting");
    return chip_of(chip);
  }

  Target target_;
};

}  // namespace heddle::detail::gpu
