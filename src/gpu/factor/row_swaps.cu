// Row exchanges. They are sequential, but a round of them is a permutation, which moves each element once.

#include "gpu/kernels.hpp"
#include "gpu/launch.cuh"
#include "kernels/solver_steps.hpp"

namespace heddle::detail::gpu {
namespace {

constexpr int most_threads = 512;
constexpr int moves_per_thread = 8;

// Exchange s of a round touches two rows: its own in touch 2s, and its partner in touch 2s + 1.
using Touch = std::int16_t;
constexpr Touch none = -1;

struct Rounds {
  int touches;  // The most in one. This and `cols` are powers of two.
  int cols;     // That a block moves at a time.
};

class Permutation {
 public:
  static constexpr int bytes_per_touch = sizeof(Index) + sizeof(int) + 2 * sizeof(Touch);

  __device__ explicit Permutation(int most)
      : most_(most),
        rows_(reinterpret_cast<Index*>(dynamic_shared())),
        buckets_(reinterpret_cast<int*>(rows_ + most)),
        links_(reinterpret_cast<Touch*>(buckets_ + most)),
        previous_(links_ + most) {}

  // Finds each touch's predecessor on its row through a hash table, and follows those back to where values started.
  template <class RowOf>
  __device__ __forceinline__ void build(int count, RowOf row_of) {
    __syncthreads();
    for_each(most_, [&](int touch) { buckets_[touch] = none; });
    for_each(count, [&](int touch) { rows_[touch] = row_of(touch); });
    __syncthreads();
    for_each(count, [&](int touch) { links_[touch] = static_cast<Touch>(atomicExch(&bucket_of(touch), touch)); });
    __syncthreads();
    unsigned superseded = 0;
    for_each(count, [&](int touch) {
      int previous = none;
      for (int other = bucket_of(touch); other != none; other = links_[other]) {
        if (rows_[other] != rows_[touch]) continue;
        if (other > touch) superseded |= bit_of(touch);
        if (other / 2 < touch / 2) previous = std::max(previous, other);
      }
      previous_[touch] = static_cast<Touch>(previous);
    });
    __syncthreads();
    for_each(most_, [&](int touch) {
      int source = none;
      if (touch < count && (superseded & bit_of(touch)) == 0) {
        for (source = touch ^ 1; previous_[source] != none;) source = previous_[source] ^ 1;
        if (rows_[source] == rows_[touch]) source = none;
      }
      links_[touch] = static_cast<Touch>(source);
    });
    __syncthreads();
  }

  // The touch whose row has the value that this one's row gets, or none if this one writes nothing.
  [[nodiscard]] __device__ int source_of(int touch) const { return links_[touch]; }
  [[nodiscard]] __device__ Index row_of(int touch) const { return rows_[touch]; }

 private:
  template <class F>
  static __device__ __forceinline__ void for_each(int count, F f) {
    for (int touch = thread_index(); touch < count; touch += static_cast<int>(blockDim.x)) f(touch);
  }
  static __device__ unsigned bit_of(int touch) { return 1U << touch / blockDim.x; }
  [[nodiscard]] __device__ int& bucket_of(int touch) const { return buckets_[rows_[touch] & (most_ - 1)]; }

  int most_;
  Index* rows_;
  int* buckets_;
  Touch* links_;  // To the next in the bucket, and at last to the source.
  Touch* previous_;
};

// All of a column's moving elements are read before any is written. Adjacent threads take adjacent elements where
// there are any: along a row, or down the exchanges' own rows, which come before the partners.
template <class T>
__device__ __forceinline__ void permute(const Operand& a, const Permutation& permutation, Rounds rounds, Index left) {
  const int fast_bits = __ffs(a.is_transposed ? rounds.cols : rounds.touches) - 1;
  const auto for_each_move = [&](auto f) {
#pragma unroll
    for (int e = 0; e < moves_per_thread; ++e) {
      const int move = e * static_cast<int>(blockDim.x) + thread_index();
      if (move >= rounds.touches * rounds.cols) break;
      const int slow = move >> fast_bits;
      const int fast = move - (slow << fast_bits);
      const int doubled = 2 * (a.is_transposed ? slow : fast);
      const int touch = doubled < rounds.touches ? doubled : doubled - rounds.touches + 1;
      const Index col = left + (a.is_transposed ? fast : slow);
      if (const int source = permutation.source_of(touch); source != none && col < a.cols) f(e, source, touch, col);
    }
  };
  T values[moves_per_thread] = {};
  for_each_move([&](int e, int from, int /*to*/, Index col) { values[e] = a.at<T>(permutation.row_of(from), col); });
  __syncthreads();
  for_each_move([&](int e, int /*from*/, int to, Index col) { a.at<T>(permutation.row_of(to), col) = values[e]; });
}

template <class T>
__global__ __launch_bounds__(most_threads, 2) void swap_rows(const __grid_constant__ RowSwaps call, Rounds rounds) {
  const Index total = call.pivots.rows;
  Permutation permutation(rounds.touches);
  wait_for_prior_grid();
  for_each_item(call.batch, [&](Index item) {
    const Operand a = call.a.item(item);
    for (Index done = 0; done < total; done += rounds.touches / 2) {
      permutation.build(static_cast<int>(std::min<Index>(2 * (total - done), rounds.touches)), [&](int touch) {
        const Index row = call.backwards ? total - 1 - done - touch / 2 : done + touch / 2;
        return touch % 2 == 0 ? row : partner_of(call, call.pivots.item(item), row);
      });
#pragma unroll 1
      for (Index left = Index{blockIdx.x} * rounds.cols; left < a.cols; left += Index{gridDim.x} * rounds.cols)
        permute<T>(a, permutation, rounds, left);
    }
  });
}

int power_of_two_from(Index count, int most) {
  return static_cast<int>(std::bit_ceil(static_cast<std::uint64_t>(std::min<Index>(count, most))));
}

}  // namespace

void run(const RowSwaps& call, const Target& target) {
  constexpr int most_moves = most_threads * moves_per_thread;
  constexpr int least_adjacent = 8;
  if (call.pivots.empty()) return;
  const int least_cols = call.a.is_transposed ? least_adjacent : 1;
  const Index blocks = ceil_div(Index{2} * target.chip.multiprocessors, call.batch);
  Rounds rounds{power_of_two_from(2 * call.pivots.rows, most_moves / least_cols), 0};
  rounds.cols =
      power_of_two_from(std::max<Index>(ceil_div(call.a.cols, blocks), least_cols), most_moves / rounds.touches);
  // A large batch fills the GPU with few threads for each item.
  const int moves = rounds.touches * rounds.cols;
  const Grid grid{.blocks = std::min(ceil_div(call.a.cols, rounds.cols), blocks),
                  .threads = std::clamp<int>(blocks > 1 ? moves : moves / moves_per_thread, warp_threads, most_threads),
                  .shared_bytes = rounds.touches * Permutation::bytes_per_touch,
                  .batch = call.batch,
                  .most_shared_bytes = most_moves * Permutation::bytes_per_touch};
  const auto launch_as = [&]<class T>(T) { launch_dependent(swap_rows<T>, grid, target, call, rounds); };
  if (!is_complex(call.a.type) || !has_whole_elements(call.a)) return with_blas_type(call.a.type, launch_as);
  call.a.type == Type::c32 ? launch_as(f64{}) : launch_as(Whole<Complex<double>>{});
}

}  // namespace heddle::detail::gpu
