// A triangular solve in one launch. Each block owns 32 unknowns. It subtracts the earlier ones as their owners publish
// them, then solves its own. Blocks take their indices from an atomic counter, so a block only waits for ones that are
// running.

#include "gpu/band_tiles.hpp"
#include "gpu/kernels.hpp"
#include "gpu/launch.cuh"
#include "gpu/workspace.hpp"
#include "kernels/element.hpp"

namespace heddle::detail::gpu {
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
    for (int at = 0; at < count; ++at) store_relaxed(words_[at][lane_index()], {mark | pieces[at]});
  }

  // A warp that is not the next in line leaves the memory to the one that is.
  __device__ T await(bool is_urgent) {
    std::uint32_t pieces[count];
    for (;;) {
      std::uint64_t marks = mark;
#pragma unroll
      for (int at = 0; at < count; ++at) {
        std::uint64_t found[1];
        load_relaxed(found, words_[at][lane_index()]);
        pieces[at] = static_cast<std::uint32_t>(found[0]);
        marks &= found[0];
      }
      if (in_all_lanes(marks != 0)) break;
      if (!is_urgent) back_off();
    }
    T unknown;
    memcpy(&unknown, pieces, sizeof(T));
    return unknown;
  }

 private:
  static constexpr int count = sizeof(T) / sizeof(std::uint32_t);
  static constexpr std::uint64_t mark = std::uint64_t{1} << 32U;

  std::uint64_t words_[count][edge][1];
};

// Works in the order of solution, in which A is lower triangular. Conjugating x before and after is equivalent to
// conjugating A.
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
  [[nodiscard]] __device__ __forceinline__ T earlier_terms() const {
    constexpr int chains = 4;
    T sums[chains] = {};
#pragma unroll 1
    for (Index block = std::max<Index>(0, block_ * edge - reach()) / edge + thread_index() / warp_threads;
         block < block_; block += solve_warps) {
      T terms[edge];
      load_row(block, terms);
      const T unknown = solved_[block].await(block + 2 >= block_);
      if (are_finite(unknown)) {
#pragma unroll
        for (int j = 0; j < edge; ++j) sums[j % chains] = multiply_add(terms[j], shuffle(unknown, j), sums[j % chains]);
        continue;
      }
#pragma unroll 1
      for (int j = 0; j < edge; ++j) sums[0] = with_term(block * edge + j, shuffle(unknown, j), sums[0]);
    }
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }

  // Run by one warp. shares() waits for the other warps, and gives the total of earlier_terms.
  template <class Shares>
  __device__ __forceinline__ void solve_own(Shares shares) const {
    T terms[edge];
    load_row(block_, terms);
    const bool inside = row_ < a_.rows;
    const Index own = stored_index(row_);
    const T diagonal = inside ? stored_element(a_, a_.address<T>(own, own), true) : one<T>();
    const T reciprocal = divide(one<T>(), diagonal);
    const bool in_range = in_all_lanes(is_ordinary(reciprocal));
    const T given = inside ? conjugate_if(a_.conjugated, x_.at<T>(own)) : T{};
    T rest = given - shares();

    // Every block waits on this chain, so it multiplies by reciprocals, and by the zeros too.
    T value = rest;
#pragma unroll
    for (int j = 0; j < edge - 1; ++j) value = multiply_add(-terms[j], shuffle(multiply(value, reciprocal), j), value);
    value = multiply(value, reciprocal);
    if (!in_range || !are_finite(value)) {
#pragma unroll 1
      for (int j = 0; j < edge; ++j) {
        value = a_.unit_diagonal ? rest : divide(rest, diagonal);
        rest = with_term(block_ * edge + j, -shuffle(value, j), rest);
      }
    }
    if ((block_ + 1) * edge < a_.rows) solved_[block_].store(value);
    if (inside) x_.at<T>(own) = conjugate_if(a_.conjugated, value);
  }

 private:
  [[nodiscard]] __device__ Index stored_index(Index i) const { return a_.band.above == 0 ? i : a_.rows - 1 - i; }
  [[nodiscard]] __device__ Index reach() const { return std::max(a_.band.below, a_.band.above); }

  // In all the lanes. A finite number times a zero adds nothing.
  static __device__ bool are_finite(T x) {
    return in_all_lanes(std::isfinite(part_of(x, 0)) && std::isfinite(part_of(x, 1)));
  }

  // Adds the term of this lane's row in that column, if it has one left of the diagonal.
  [[nodiscard]] __device__ T with_term(Index col, T unknown, T sum) const {
    const bool is_stored = row_ < a_.rows && col < row_ && row_ - col <= reach();
    return is_stored ? multiply_add(*a_.address<T>(stored_index(row_), stored_index(col)), unknown, sum) : sum;
  }

  // The elements left of the diagonal, with zeros for the others.
  __device__ __forceinline__ void load_row(Index block, T (&terms)[edge]) const {
    const int first = near_offset(row_ - reach() - block * edge);
    const int end = row_ < a_.rows ? near_offset(row_ - block * edge) : 0;
    RowWalker<T> row(a_, stored_index(row_), stored_index(block * edge), a_.band.above == 0 ? 1 : -1);
#pragma unroll
    for (int j = 0; j < edge; ++j) {
      const T* element = row.next();
      terms[j] = j >= first && j < end ? *element : T{};
    }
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
  const auto total = [&] {
    T sums[2] = {};
#pragma unroll
    for (int warp = 0; warp < solve_warps; ++warp) sums[warp % 2] = sums[warp % 2] + of_warps[warp][lane_index()];
    return sums[0] + sums[1];
  };
  const auto share = [&] { of_warps[thread_index() / warp_threads][lane_index()] = solver.earlier_terms(); };
  if constexpr (platform::has_named_barriers) {
    // The last warp loads its row while the others wait for their unknowns.
    if (thread_index() < solve_threads) {
      share();
      meet_from_branches<solve_threads + warp_threads>();
    } else {
      solver.solve_own([&] { return meet_from_branches<solve_threads + warp_threads>(), total(); });
    }
  } else {
    if (thread_index() < solve_threads) share();
    __syncthreads();
    if (thread_index() >= solve_threads) solver.solve_own(total);
  }
}

}  // namespace

void run(const VectorSolve& call, const Target& target) {
  with_blas_type(call.x.type, [&]<class T>(T) {
    const Index blocks = ceil_div(call.x.rows, edge);
    const Index bytes = workspace_alignment + (blocks - 1) * call.batch * Index{sizeof(Published<T>)};
    Workspace workspace(target);
    // A solver has reserved far more than this for its products.
    std::byte* memory = target.fallback != nullptr && call.batch == 1 ? target.fallback : workspace.require(bytes);
    check(api::memset_async(memory, 0, bytes, target.stream), "clearing workspace");
    launch(solve<T>, unclamped({blocks * call.batch, solve_threads + warp_threads}), target, call,
           reinterpret_cast<unsigned*>(memory), reinterpret_cast<Published<T>*>(memory + workspace_alignment));
  });
}

}  // namespace heddle::detail::gpu
