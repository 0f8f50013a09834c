/// The end of a tiled kernel: a Core's sums go through shared memory, so that stores to C are wide and coalesced.
#pragma once

#include "cuda/gemm/tile_scheduler.hpp"
#include "cuda/gemm/tiled/core.cuh"
#include "gpu/refusals.hpp"
#include "kernels/epilogue.hpp"

namespace heddle::detail::gpu {

/// The block's first Core::threads threads call each member together.
template <class Core>
class TileEpilogue {
  using T = typename Core::Element;
  using W = Wide<T>;
  static constexpr int threads = Core::threads;
  static constexpr int sums_ld = Core::rows + vector_bytes / sizeof(T);

 public:
  static constexpr int sums_bytes = sums_ld * Core::cols * sizeof(T);

  __device__ explicit TileEpilogue(const Matmul& call) : call_(call) {}

  /// Prefetches the tile of C into L2.
  __device__ void prefetch(const WorkTile& work) const {
    constexpr int line = 128 / sizeof(T);
    constexpr int down = ceil_div(Core::rows, line);
    const Operand c = call_.c.item(work.output);
    for (int e = thread_index(); e < down * Core::cols; e += threads) {
      const int i = work.i0 + e % down * line;
      const int j = work.j0 + e / down;
      if (i < c.rows && j < c.cols) prefetch_line(&c.at<T>(i, j));
    }
  }

  /// Writes the sums to shared memory, for `store`. Every thread must have finished its mainloop. It leaves out those
  /// whose bit is set in `skipped`, in the order of the core's visit.
  __device__ __forceinline__ void store_shared(const Core& core, std::uint64_t skipped = 0) const {
    core.visit([&](int i, int j, W sum) {
      if ((skipped & 1U) == 0) sum_at(i, j) = conjugate_if(call_.a.conjugated, sum);
      skipped >>= 1U;
    });
    named_barrier_sync<threads>();
  }

  /// Applies the epilogue, and stores the tile to C.
  __device__ __forceinline__ void store(const WorkTile& work, const Epilogue<T>& epilogue) const {
    const int height = std::min(static_cast<int>(call_.m()) - work.i0, int{Core::rows});
    const int width = std::min(static_cast<int>(call_.n()) - work.j0, end_col_);
    const Operand c = call_.c.item(work.output).block(work.i0, work.j0, height, width);
    const std::uintptr_t offsets = reinterpret_cast<std::uintptr_t>(c.data) | (c.col_stride | height) * sizeof(T);
    if (offsets % sizeof(T) != 0 || !c.band.covers(-1, 0, height + 2, width)) {
      return store(work, epilogue, [](int /*i*/, int /*j*/) { return true; });
    }
    offsets % vector_bytes == 0 ? store_runs<vector_bytes / sizeof(T)>(c, epilogue) : store_runs<1>(c, epilogue);
  }

  /// The same, for the elements for which wanted(i, j) holds.
  template <class Wanted>
  __device__ __forceinline__ void store(const WorkTile& work, const Epilogue<T>& epilogue, Wanted wanted) const {
    constexpr int per_pass = threads / Core::rows;
    // A load cannot pass an earlier store, so C is read a batch at a time.
    constexpr int batch = 4;
    const Operand c = call_.c.item(work.output).block(work.i0, work.j0, 0, 0);
    const int i = thread_index() % Core::rows;
    if (work.i0 + i >= call_.m()) return;
    const auto in_tile = [](Index j) { return static_cast<int>(std::max<Index>(-1, std::min<Index>(j, Core::cols))); };
    const int first = in_tile(i - c.band.below);
    const int end = in_tile(std::min<Index>({call_.n() - work.j0, i + c.band.above + 1, end_col_}));
    const bool hermitian = complex_number<T> && c.structure == Structure::hermitian;
    const int diagonal = hermitian ? in_tile(i - c.diagonal()) : -1;
    const bool reads = epilogue.reads_output();
#pragma unroll 1
    for (int j0 = first_col_ + thread_index() / Core::rows; j0 < end; j0 += batch * per_pass) {
      T* row = &c.at<T>(i, j0);
      const auto writes = [&](int j) { return j >= first && j < end && wanted(work.i0 + i, work.j0 + j); };
      T old[batch];
#pragma unroll
      for (int e = 0; e < batch; ++e)
        old[e] = reads && writes(j0 + e * per_pass) ? row[e * per_pass * c.col_stride] : T{};
#pragma unroll
      for (int e = 0; e < batch; ++e) {
        const int j = j0 + e * per_pass;
        epilogue.update(old[e], sum_at(i, std::min(j, Core::cols - 1)), j == diagonal);
        if (writes(j)) row[e * per_pass * c.col_stride] = old[e];
      }
    }
  }

 protected:
  // A vector store needs its sums in consecutive registers, as a vector load does A's elements. Swapping neighbouring
  // sums puts each in the other register bank from its element of A, which is 5% faster.
  static constexpr int exchange = sizeof(T) == 4 ? 1 : 0;
  static __device__ W& sum_at(int i, int j) {
    return reinterpret_cast<W*>(dynamic_shared())[(i ^ exchange) + j * sums_ld];
  }

  const Matmul& call_;
  // The columns of the tile that this block stores.
  int first_col_ = 0;
  int end_col_ = Core::cols;

 private:
  // `c` is the part of the tile that is wanted. Each thread takes `Count` adjacent elements at a time.
  template <int Count>
  __device__ __forceinline__ void store_runs(const Operand& c, const Epilogue<T>& epilogue) const {
    struct alignas(Count * sizeof(T)) Run {
      T items[Count];
    };
    constexpr int per_pass = threads * Count / Core::rows;
    constexpr int batch = std::min<int>(Core::cols / per_pass, 8 * vector_bytes / sizeof(Run));
    constexpr int within = Count > 1 ? exchange : 0;
    const int i = thread_index() * Count % Core::rows;
    const int width = i < c.rows ? static_cast<int>(c.cols) : 0;
    const bool reads = epilogue.reads_output();
#pragma unroll 1
    for (int j0 = first_col_ + thread_index() * Count / Core::rows; j0 < width; j0 += batch * per_pass) {
      T* first = static_cast<T*>(c.data) + i + j0 * c.col_stride;
      const auto run = [&](int e) -> Run& { return reinterpret_cast<Run&>(first[e * per_pass * c.col_stride]); };
      Run values[batch];
#pragma unroll
      for (int e = 0; e < batch; ++e) values[e] = reads && j0 + e * per_pass < width ? run(e) : Run{};
#pragma unroll
      for (int e = 0; e < batch; ++e) {
        if (j0 + e * per_pass >= width) continue;
        const Run sums = reinterpret_cast<const Run&>(sum_at(i ^ within, j0 + e * per_pass));
#pragma unroll
        for (int at = 0; at < Count; ++at) epilogue.update(values[e].items[at], widen(sums.items[at ^ within]));
        run(e) = values[e];
      }
    }
  }
};

/// The values of k in a work tile.
constexpr int depth_of(const Matmul& call, const WorkTile& work) {
  return std::min(static_cast<int>(call.k()) - work.first_step * tiled_step, work.steps * tiled_step);
}

/// Whether the tile has a refused element, as far as this thread's share of its words shows.
template <class Core>
__device__ bool sees_refusal(const Matmul& call, const Refusals& refusals, const WorkTile& work) {
  std::uint32_t refused = 0;
  for (int word = thread_index(); word < Core::rows / Refusals::word_rows * Core::cols; word += Core::threads) {
    const int i = work.i0 + word / Core::cols * Refusals::word_rows;
    const int j = work.j0 + word % Core::cols;
    if (i < call.m() && j < call.n()) refused |= refusals.word(i, j);
  }
  return refused != 0;
}

}  // namespace heddle::detail::gpu
