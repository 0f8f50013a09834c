/// How threads share the packing of byte planes.
#pragma once

#include <cstdint>

#include "cuda/emulation/byte_planes.hpp"
#include "gpu/launch.cuh"

namespace heddle::detail::gpu {

/// One thread's part in a grid that has `parts` blocks along k for each group of lines.
class Packer {
 public:
  static constexpr int count = vector_bytes;

  __device__ Packer(const BytePlanes& x, unsigned parts) : x_(x) {
    // Neighbouring blocks take neighbouring memory.
    const bool k_major = x.source.row_stride != 1;
    const unsigned fastest = k_major ? parts : x.line_groups();
    part_ = static_cast<int>(k_major ? blockIdx.x % fastest : blockIdx.x / fastest);
    line_ = static_cast<int>(k_major ? blockIdx.x / fastest : blockIdx.x % fastest) * packing_lines +
            thread_index() / line_threads;
  }

  [[nodiscard]] __device__ int part() const { return part_; }
  [[nodiscard]] __device__ int line() const { return line_; }
  [[nodiscard]] __device__ bool has_line() const { return line_ < x_.source.rows; }
  static __device__ int lane_in_line() { return thread_index() % line_threads; }

  /// This thread's elements of one step, with zeros for those that do not exist.
  template <class T>
  __device__ __forceinline__ void load(T (&values)[count], int step) const {
    const Index l = Index{step} * row_bytes + lane_in_line();
    const T* from = &x_.source.at<T>(line_, l);
    const int left = has_line() ? static_cast<int>(x_.source.cols - l) : 0;
#pragma unroll
    for (int e = 0; e < count; ++e, from += line_threads * x_.source.col_stride) {
      values[e] = e * line_threads < left ? *from : T{};
    }
  }

  /// Stores the low byte of byte_of(e) for each of those elements.
  template <class ByteOf>
  __device__ __forceinline__ void store(int plane, int step, ByteOf byte_of) const {
    reinterpret_cast<uint4*>(x_.row(plane, line_, step))[lane_in_line()] = low_bytes(byte_of);
  }

  template <class ByteOf>
  static __device__ __forceinline__ uint4 low_bytes(ByteOf byte_of) {
    const auto word = [&](int e) {
      return __byte_perm(__byte_perm(byte_of(e), byte_of(e + 1), 0x40),
                         __byte_perm(byte_of(e + 2), byte_of(e + 3), 0x40), 0x5410);
    };
    return {word(0), word(4), word(8), word(12)};
  }

 private:
  const BytePlanes& x_;
  int part_;
  int line_;
};

}  // namespace heddle::detail::gpu
