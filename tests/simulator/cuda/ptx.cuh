/// It takes the place of src/cuda/ptx.cuh, which describes each function.
#pragma once

#include "builtins.hpp"
#include "gpu/kernels.hpp"
#include "tensor_core.hpp"

namespace heddle::detail::gpu {

namespace simt = test::simt;

using SharedAddress = std::uint32_t;

inline std::byte* dynamic_shared() { return simt::shared_at(0, 0); }
inline SharedAddress shared_address(const void* pointer) {
  return static_cast<SharedAddress>(static_cast<const std::byte*>(pointer) - dynamic_shared());
}

inline void wait_for_prior_grid() {}
inline void release_next_grid() {}
inline double load_with_neighbours(const double* from) { return *from; }
inline void prefetch_line(const void* /*address*/) {}
inline void make_opaque(unsigned& /*word*/, Index& /*index*/) {}
inline void store_streaming(uint4* to, uint4 x) { *to = x; }

template <class Words>
void load_relaxed(Words& to, const Words& from) {
  std::memcpy(to, from, sizeof(Words));
}
template <class Words>
void store_relaxed(Words& to, const Words& from) {
  std::memcpy(to, from, sizeof(Words));
  simt::announce_store();
}
inline unsigned load_acquire(const unsigned* from) { return *from; }
inline void store_release(unsigned* to, unsigned value) {
  *to = value;
  simt::announce_store();
}
inline void await_other_blocks() { simt::await_store(); }

template <class Real>
Real reciprocal_root(Real x) {
  return static_cast<Real>(1 / std::sqrt(static_cast<long double>(x)));
}

template <int Threads>
void named_barrier_sync() {
  simt::require(Threads == blockDim.x, "a barrier is for part of the block");
  __syncthreads();
}

template <int Bytes>
void cp_async(SharedAddress to, const void* from, bool wanted) {
  simt::start_copy(to, from, wanted ? Bytes : 0, Bytes);
}
inline void cp_async_prefix(SharedAddress to, const void* from, int bytes) {
  simt::start_copy(to, from, bytes, vector_bytes);
}
inline void cp_async_commit() { simt::commit_copies(); }
template <int Pending>
void cp_async_wait() {
  simt::wait_for_copies(Pending);
}
inline void cp_async_wait_all() {
  cp_async_commit();
  cp_async_wait<0>();
}

/// A bank conflict is a fault too, since every layout is meant to have none.
template <bool Transposes = false>
void ldmatrix(std::uint32_t* pairs, SharedAddress row) {
  struct Row {
    std::uint16_t values[8];
    unsigned banks;
  } own{{}, 1U << row / vector_bytes % 8};
  std::memcpy(own.values, simt::shared_at(row, vector_bytes), vector_bytes);
  const auto rows = simt::exchange(own);
  unsigned banks = 0;
  for (const Row& other : rows.subspan(simt::lane() / 8 * 8, 8)) banks |= other.banks;
  simt::require(banks == 0xff, "ldmatrix has a bank conflict");
  for (int matrix = 0; matrix < 4; ++matrix) {
    const auto at = [&](int i, int j) -> std::uint32_t {
      return rows[8 * matrix + (Transposes ? j : i)].values[Transposes ? i : j];
    };
    pairs[matrix] = at(simt::lane() / 4, simt::lane() % 4 * 2) | at(simt::lane() / 4, simt::lane() % 4 * 2 + 1) << 16U;
  }
}

inline std::uint32_t to_tf32(std::uint32_t bits) {
  return (bits + (std::isfinite(std::bit_cast<float>(bits)) ? 0x1000U : 0U)) & 0xffffe000U;
}

template <class T, class Sum>
void mma(Sum* d, const std::uint32_t* a, const std::uint32_t* b) {
  if constexpr (sizeof(T) == 1) {
    simt::multiply_bytes(std::is_signed_v<T>, d, a, b);
  } else {
    simt::multiply(type_of<T>, d, a, b);
  }
}

inline void add_f64_product(double (&d)[4], const double (&a)[4], const double (&b)[2]) { simt::multiply(d, a, b); }

}  // namespace heddle::detail::gpu
