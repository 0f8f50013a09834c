// A triangular solve in one launch. Each block owns 32 unknowns. It subtracts the earlier ones as their owners publish
// them, then solves its own. Blocks take their indices from an atomic counter, so a block only waits for ones that are
// running.

#include <cuda/atomic>

#include "cuda/kernels.hpp"
#include "cuda/launch.cuh"
#include "cuda/workspace.hpp"
#include "kernels/element.hpp"

namespace heddle::detail::cuda {
namespace {

constexpr int edge = warp_threads;
constexpr int solve_threads = 256;
constexpr int solve_warps = solve_threads / warp_threads;

// One block's unknowns, as other blocks read them. Each 32 bits come with a mark in the same word, so a reader needs no
// fence and no second trip to memory. It starts as zeros.
template <class T>
class Published {
 public:
  __device__ void store(T unknown) {
    std::uint32_t pieces[count];
    memcpy(pieces, &unknown, sizeof(T));
#pragma unroll
    for (int at = 0; at < count; ++at) word(at).store(mark | pieces[at], ::cuda::memory_order_relaxed);
  }

  // A warp that is not the next in line leaves the memory to the one that is.
  __device__ T await(bool is_urgent) {
    std::uint32_t pieces[count];
    for (;;) {
      std::uint64_t marks = mark;
#pragma unroll
      for (int at = 0; at < count; ++at) {
        const std::uint64_t found = word(at).load(::cuda::memory_order_relaxed);
        pieces[at] = static_cast<std::uint32_t>(found);
        marks &= found;
      }
      if (__all_sync(full_mask, marks != 0) != 0) break;
      if (!is_urgent) __nanosleep(300);
    }
    T unknown;
    memcpy(&unknown, pieces, sizeof(T));
    return unknown;
  }

 private:
  static constexpr int count = sizeof(T) / sizeof(std::uint32_t);
  static constexpr std::uint64_t mark = std::uint64_t{1} << 32U;

  __device__ auto word(int at) {
    return ::cuda::atomic_ref<std::uint64_t, ::cuda::thread_scope_device>(words_[at][lane_index()]);
  }

  std::uint64_t words_[count][edge];
};

// Works in the order of solution, in which A is lower triangular.
template <class T>
class Solver {
 public:
  __device__ Solver(const VectorSolve& call, Index item, Index block, Published<T>* solved)
      : a_(call.a.item(item)),
        x_(call.x.item(item)),
        block_(block),
        row_(block * edge + lane_index()),
        solved_(solved) {}

  // This warp's share of the row's product with the unknowns of earlier blocks.
  [[nodiscard]] __device__ T earlier_terms() const {
    T sum{};
    for (Index block = std::max<Index>(0, block_ * edge - reach()) / edge + thread_index() / warp_threads;
         block < block_; block += solve_warps) {
      T terms[edge];
      const unsigned stored = load_row(block, terms);
      const T unknown = solved_[block].await(block + 2 >= block_);
#pragma unroll
      for (int j = 0; j < edge; ++j) {
        const T x = shuffle(unknown, j);
        if ((stored >> j & 1U) != 0) sum = multiply_add(terms[j], x, sum);
      }
    }
    return sum;
  }

  // Run by one warp. shares() waits for the other warps, and gives the total of earlier_terms.
  template <class Shares>
  __device__ void solve_own(Shares shares) const {
    T terms[edge];
    const unsigned stored = load_row(block_, terms);
    const bool inside = row_ < a_.rows;
    const T diagonal = inside ? element<T>(a_, stored_index(row_), stored_index(row_)) : one<T>();
    T value = inside ? x_.at<T>(stored_index(row_)) : T{};
    // Every block waits on this chain, so it multiplies by reciprocals, unless one of those is out of range.
    const T reciprocal = divide(one<T>(), diagonal);
    const bool in_range = __all_sync(full_mask, is_ordinary(reciprocal)) != 0;
    value = value + -shares();
    if (in_range) {
      value = substitute(value, terms, stored, [&](T x) { return multiply(x, reciprocal); });
    } else {
      value = substitute(value, terms, stored, [&](T x) { return divide(x, diagonal); });
    }
    if ((block_ + 1) * edge < a_.rows) solved_[block_].store(value);
    if (inside) x_.at<T>(stored_index(row_)) = value;
  }

 private:
  [[nodiscard]] __device__ Index stored_index(Index i) const { return a_.band.above == 0 ? i : a_.rows - 1 - i; }
  [[nodiscard]] __device__ Index reach() const { return std::max(a_.band.below, a_.band.above); }

  template <class OverDiagonal>
  __device__ __forceinline__ T substitute(T value, const T (&terms)[edge], unsigned stored,
                                          OverDiagonal over_diagonal) const {
    const auto solved = [&](T x) { return a_.unit_diagonal ? x : over_diagonal(x); };
#pragma unroll
    for (int j = 0; j < edge; ++j) {
      const T x = shuffle(solved(value), j);
      if ((stored >> j & 1U) != 0) value = multiply_add(terms[j], -x, value);
    }
    return solved(value);
  }

  // Whether this lane's row has an element in that column, left of the diagonal.
  [[nodiscard]] __device__ bool is_stored(Index col) const {
    return row_ < a_.rows && col < row_ && row_ - col <= reach();
  }

  // Returns a bit for each element that is stored.
  __device__ __forceinline__ unsigned load_row(Index block, T (&terms)[edge]) const {
    unsigned stored = 0;
#pragma unroll
    for (int j = 0; j < edge; ++j) {
      const Index col = block * edge + j;
      stored |= is_stored(col) ? 1U << j : 0;
      terms[j] = is_stored(col) ? *a_.address<T>(stored_index(row_), stored_index(col)) : T{};
    }
#pragma unroll
    for (T& term : terms) term = conjugate_if(a_.conjugated, term);
    return stored;
  }

  Operand a_;
  Operand x_;
  Index block_;
  Index row_;
  Published<T>* solved_;
};

// The last warp solves. No block reads an item's last one, so that is not published.
template <class T>
__global__ __launch_bounds__(solve_threads + warp_threads) void solve(const __grid_constant__ VectorSolve call,
                                                                      unsigned* tickets, Published<T>* solved) {
  __shared__ unsigned ticket;
  __shared__ T of_warps[solve_warps][edge];
  if (thread_index() == 0) ticket = atomicAdd(tickets, 1);
  __syncthreads();
  const Index item = ticket % call.batch;
  const Solver<T> solver(call, item, ticket / call.batch, solved + item * ((call.a.rows - 1) / edge));
  // The two branches meet at a named barrier, which need not be the same instruction for all.
  const auto sync_warps = [] { asm volatile("barrier.sync 1, %0;" ::"n"(solve_threads + warp_threads) : "memory"); };
  if (thread_index() < solve_threads) {
    of_warps[thread_index() / warp_threads][lane_index()] = solver.earlier_terms();
    sync_warps();
  } else {
    solver.solve_own([&] {
      sync_warps();
      T sum{};
      for (const auto& of_warp : of_warps) sum = sum + of_warp[lane_index()];
      return sum;
    });
  }
}

}  // namespace

void run(const VectorSolve& call, const Target& target) {
  with_blas_type(call.x.type, [&]<class T>(T) {
    const Index blocks = ceil_div(call.x.rows, edge);
    const Index bytes = workspace_alignment + (blocks - 1) * call.batch * Index{sizeof(Published<T>)};
    Workspace workspace(target);
    std::byte* memory = workspace.require(bytes);
    check(cudaMemsetAsync(memory, 0, bytes, target.stream), "clearing workspace");
    launch(solve<T>, {blocks * call.batch, solve_threads + warp_threads}, target, call,
           reinterpret_cast<unsigned*>(memory), reinterpret_cast<Published<T>*>(memory + workspace_alignment));
  });
}

}  // namespace heddle::detail::cuda
