/// How threads share the packing of byte planes.
#pragma once

#include <cstdint>

#include "cuda/emulation/byte_planes.hpp"
#include "cuda/ptx.cuh"
#include "gpu/launch.cuh"

namespace heddle::detail::gpu {

/// One thread's part in packing a line, which it shares with its neighbours.
class Packer {
 public:
  static constexpr int count = vector_bytes;

  __device__ Packer(const BytePlanes& x, int line) : x_(x), line_(line) {}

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
      values[e] = e * line_threads < left ? read(from) : T{};
    }
  }

  /// Where they go in the first plane.
  [[nodiscard]] __device__ uint4* first_vector(int step) const {
    return reinterpret_cast<uint4*>(x_.row(0, line_, step)) + lane_in_line();
  }
  [[nodiscard]] __device__ Index plane_vectors() const { return x_.lines() * x_.line_bytes() / vector_bytes; }

  /// Joins the low bytes of byte_of(e) for each of those elements.
  template <class ByteOf>
  static __device__ __forceinline__ uint4 low_bytes(ByteOf byte_of) {
    const auto word = [&](int e) {
      return __byte_perm(__byte_perm(byte_of(e), byte_of(e + 1), 0x40),
                         __byte_perm(byte_of(e + 2), byte_of(e + 3), 0x40), 0x5410);
    };
    return {word(0), word(4), word(8), word(12)};
  }

 private:
  // A block of the modular method reads only 32 adjacent bytes where the lines lie side by side.
  static __device__ double read(const double* from) { return load_with_neighbours(from); }
  template <class T>
  static __device__ T read(const T* from) {
    return *from;
  }

  const BytePlanes& x_;
  int line_;
};

}  // namespace heddle::detail::gpu
