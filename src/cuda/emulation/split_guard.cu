// Before the split product: refuses the elements that lack witnesses. After it: computes those with few terms.

#include "cuda/emulation/split_steps.hpp"
#include "gpu/launch.cuh"
#include "kernels/epilogue.hpp"

namespace heddle::detail::gpu {
namespace {

constexpr int guard_threads = SquareFlags::edge;
constexpr int word_rows = Refusals::word_rows;
// With more nonzero terms than this, gathering them costs more than the element's share of a whole tile.
constexpr int most_gathered_terms = 32;

// A warp takes one word of each of 32 neighbouring columns. The warps of a block are in one square.
struct WordIndex {
  int i0;
  int j;

  static constexpr unsigned blocks_across(const Matmul& call) {
    return static_cast<unsigned>(ceil_div(call.n(), guard_threads));
  }
  static constexpr Index blocks(const Matmul& call) { return ceil_div(call.m(), word_rows) * blocks_across(call); }
  static __device__ WordIndex of(const Matmul& call, unsigned block) {
    return {static_cast<int>(block / blocks_across(call) * word_rows),
            static_cast<int>(block % blocks_across(call) * guard_threads) + thread_index()};
  }
};

__device__ split::Scale scale_of(const SplitJob& job, const SplitLine& line) {
  // Any factor will do for a line of zeros, and its own shift would send its neighbours the slow way.
  const float inverse = line.end_run == 0 ? 1 : split::inverse_for(line.shift);
  return {line.shift, job.guard.demand(line.faint), line.level, inverse};
}

template <bool IsComplex>
__device__ bool accepts(const SplitJob& job, int i, const SplitLine& row, int j, const SplitLine& col) {
  const auto& [a, b] = job.operands;
  if (((row.traits | col.traits) & witness::unsplittable) != 0)
    return ((row.traits | col.traits) & witness::gives_nan) != 0;
  if (std::max(row.first_run, col.first_run) >= std::min(row.end_run, col.end_run)) return true;
  const int groups = std::min(row.solids, col.solids) >= witness::needed ? a.sampled_groups() : 0;
  return witness::accepts<IsComplex>(
      row.traits, col.traits, groups, [&](int group) { return job.operands[0].sample(i, group); },
      [&](int group) { return job.operands[1].sample(j, group); });
}

// Such a square counts as accepted. The product's blocks must agree on their tiles, and one that starts after an
// epilogue's refusal reads the flags, where the others have assumed them.
__device__ bool is_empty_square(const Operand& c, int i, int j) {
  constexpr Index edge = SquareFlags::edge;
  const Index top = i - i % edge;
  const Index left = j - j % edge;
  return !c.band.meets(top, left, std::min(edge, c.rows - top), std::min(edge, c.cols - left));
}

template <bool IsComplex>
__global__ __launch_bounds__(guard_threads) void check_witnesses(const __grid_constant__ SplitJob job) {
  wait_for_prior_grid();
  release_next_grid();
  const auto& [a, b] = job.operands;
  const auto [i0, j] = WordIndex::of(job.call, blockIdx.x);
  const int own_row = i0 + lane_index();
  const SplitLine row = a.lines[own_row];
  const SplitLine col = b.lines[j];
  if (j < warp_threads) a.scales[own_row] = scale_of(job, row);
  if (i0 == 0) b.scales[j] = scale_of(job, col);

  // For dense lines, the first group of samples is enough to accept all 32 rows.
  const auto wide_count = [](const SplitOperand& x, int index, const SplitLine& line) {
    if (index >= x.source.rows) return int{witness::group};
    const int wide = __popc(x.sample(index, 0).wide);
    return line.solids > 0 && (line.traits & witness::unsplittable) == 0 ? wide : 0;
  };
  const bool is_settled =
      witness::must_have_witnesses(__reduce_min_sync(full_mask, wide_count(a, own_row, row)), wide_count(b, j, col));
  const std::uint32_t present = Refusals::present_in(job.call.c, i0, j);
  std::uint32_t refused = 0;
  for (int r = 0; !is_settled && present != 0 && r < word_rows; ++r) {
    if (!accepts<IsComplex>(job, i0 + r, a.lines[i0 + r], j, col)) refused |= 1U << r;
  }
  job.refusals.word(i0, j) = refused & present;
  // The flags share a few cache lines, so one thread writes for the block.
  const bool some_refused = __syncthreads_or((refused & present) != 0) != 0;
  const bool some_accepted = __syncthreads_or((~refused & present) != 0) != 0;
  if (thread_index() == 0) job.refusals.flag(i0, j, some_refused, some_accepted || is_empty_square(job.call.c, i0, j));
}

// Finishes element (i, j) if it has few enough nonzero terms, and says whether it did.
template <class T>
__device__ bool gather_element(const SplitJob& job, int i, const SplitLine& row, int j) {
  constexpr int parts = complex_number<T> ? 2 : 1;
  const auto& [a, b] = job.operands;
  const SplitLine col = b.lines[j];
  // 0 times an Inf is a term too.
  if (((row.traits | col.traits) & witness::unsplittable) != 0) return false;
  const auto elements_in = [](std::uint64_t values) {
    return parts == 1 ? values : (values | values >> 1U) & 0x5555555555555555U;
  };
  T sum{};
  int count = 0;
  for (int run = std::max(row.first_run, col.first_run); run < std::min(row.end_run, col.end_run); ++run) {
    std::uint64_t terms = elements_in(a.nonzero(i, run)) & elements_in(b.nonzero(j, run));
    count += __popcll(terms);
    if (count > most_gathered_terms) return false;
    for (; terms != 0; terms &= terms - 1) {
      const Index l = (Index{run} * split_run + __ffsll(static_cast<long long>(terms)) - 1) / parts;
      sum = multiply_add(conjugate_if(a.source.conjugated, a.source.template at<T>(i, l)),
                         conjugate_if(b.source.conjugated, b.source.template at<T>(j, l)), sum);
    }
  }
  Epilogue<T>(job.call.alpha, job.call.beta).update(job.call.c, i, j, sum);
  return true;
}

// The warp goes through its words in turn, with a lane for each row.
template <class T>
__global__ __launch_bounds__(guard_threads) void gather_elements(const __grid_constant__ SplitJob job) {
  wait_for_prior_grid();
  release_next_grid();
  if (*job.refusals.any == 0) return;
  for (unsigned block = blockIdx.x; block < WordIndex::blocks(job.call); block += gridDim.x) {
    const auto [i0, own_col] = WordIndex::of(job.call, block);
    const std::uint32_t own_word = job.refusals.word(i0, own_col);
    const SplitLine row = job.operands[0].lines[i0 + lane_index()];
    for (unsigned lanes = __ballot_sync(full_mask, own_word != 0); lanes != 0; lanes &= lanes - 1) {
      const int lane = __ffs(static_cast<int>(lanes)) - 1;
      const int j = own_col - lane_index() + lane;
      const bool is_refused = (shuffle(own_word, lane) >> lane_index() & 1U) != 0;
      const std::uint32_t left =
          __ballot_sync(full_mask, is_refused && !gather_element<T>(job, i0 + lane_index(), row, j));
      if (lane_index() == lane && left != own_word) job.refusals.word(i0, j) = left;
    }
  }
}

}  // namespace

void guard_split(const SplitJob& job, const Target& target) {
  launch_dependent(is_complex(job.call.a.type) ? check_witnesses<true> : check_witnesses<false>,
                   {WordIndex::blocks(job.call), guard_threads}, target, job);
}

void repair_sparse(const SplitJob& job, const Target& target) {
  // There is seldom any work, so the grid is only one wave.
  constexpr int resident_blocks = 6;
  const Index blocks = std::min<Index>(WordIndex::blocks(job.call), resident_blocks * target.chip.multiprocessors);
  launch_dependent(is_complex(job.call.a.type) ? gather_elements<Complex<float>> : gather_elements<f32>,
                   {blocks, guard_threads}, target, job);
}

}  // namespace heddle::detail::gpu
