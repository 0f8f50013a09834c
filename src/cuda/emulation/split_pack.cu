// Packs the FP32 operands. One pass gathers statistics for each run of each line, a small kernel reduces them, and a
// second pass writes the halves and the guard's masks.

#include <bit>

#include "cuda/emulation/split_steps.hpp"
#include "cuda/gemm/tile_scheduler.hpp"
#include "gpu/launch.cuh"

namespace heddle::detail::gpu {
namespace {

// A block takes a square patch of one operand, and transposes it to k-major in shared memory.
constexpr int edge = split_run;
constexpr int pack_threads = 256;
constexpr int per_thread = edge * edge / pack_threads;
constexpr int threads_per_line = pack_threads / edge;
constexpr int groups = edge / split_group;
static_assert(threads_per_line == half_chunks);

// One line's part of a chunk.
struct ChunkRow {
  f16 items[chunk_edge];
};

// Turns each (re, im) into (re, -im) for the real part of a product, or (im, re) for the imaginary part.
__device__ uint4 for_part(const ChunkRow& x, int part) {
  const auto pair = [&](std::uint32_t both) { return part == 0 ? both ^ 0x80000000U : __byte_perm(both, 0, 0x1032); };
  const auto pairs = std::bit_cast<uint4>(x);
  return {pair(pairs.x), pair(pairs.y), pair(pairs.z), pair(pairs.w)};
}

// Combines the values of `Lanes` neighbouring lanes in a fixed order, and gives all of them the result.
template <int Lanes, class T, class Combine>
__device__ __forceinline__ T across(T own, Combine combine) {
#pragma unroll
  for (int apart = 1; apart < Lanes; apart *= 2) own = combine(own, __shfl_xor_sync(full_mask, own, apart));
  return own;
}

__device__ std::uint32_t bits_of_line(std::uint32_t own) { return across<threads_per_line>(own, std::bit_or{}); }

struct Larger {
  template <class T>
  __device__ T operator()(T a, T b) const {
    return std::max(a, b);
  }
};

constexpr unsigned patches_down(const SplitOperand& x) { return static_cast<unsigned>(ceil_div(x.source.rows, edge)); }
constexpr unsigned patches_in(const SplitOperand& x) { return patches_down(x) * x.runs; }

template <class T>
class Patch {
  static constexpr int parts = complex_number<T> ? 2 : 1;

 public:
  __device__ Patch(const SplitJob& job, unsigned index, float (&values)[edge][edge + 1])
      : side(index < patches_in(job.operands[0]) ? 0 : 1), operand(job.operands[side]), values_(values) {
    index -= side * patches_in(job.operands[0]);
    // Neighbouring blocks take neighbouring memory.
    const bool k_major = operand.source.row_stride != 1;
    const unsigned fastest = k_major ? operand.runs : patches_down(operand);
    const unsigned slow = index / fastest;
    const unsigned fast = index - slow * fastest;
    const Index line0 = Index{k_major ? slow : fast} * edge;
    line = line0 + thread_index() / threads_per_line;
    run = static_cast<int>(k_major ? fast : slow);
    l0 = Index{run} * edge;
    const TriangularRange triangular_range(operand.source);
    counts = l0 / parts >= triangular_range.first(static_cast<int>(line0)) &&
             l0 / parts < triangular_range.end(static_cast<int>(line0));
    if (counts) k_major ? load<true>(line0) : load<false>(line0);
  }

  /// The chunk of each group that this thread writes a row of.
  static __device__ int chunk() { return thread_index() % threads_per_line; }
  [[nodiscard]] __device__ float value(int group, int e) const {
    return values_[thread_index() / threads_per_line][group * split_group + chunk() * chunk_edge + e];
  }

  int side;
  const SplitOperand& operand;
  bool counts;  ///< If not, it is in the zero part of a block-triangular operand, which the product never reads.
  Index line;
  int run;
  Index l0;  ///< It counts a complex element twice.

 private:
  template <bool KMajor>
  __device__ __forceinline__ void load(Index line0) {
    constexpr int length = KMajor ? edge / parts : edge;
    constexpr int per_pass = pack_threads / length;
    const Operand stored = KMajor ? operand.source.transposed() : operand.source;
    const int i = thread_index() % length;
    const int j = thread_index() / length;
    const Index row = (KMajor ? l0 / parts : line0) + i;
    const Index col = (KMajor ? line0 : l0 / parts) + j;
    const T* source = static_cast<const T*>(stored.data) + row + col * stored.col_stride;
    const int cols = row < stored.rows ? static_cast<int>(stored.cols - col) : 0;
    T loaded[per_thread / parts] = {};
    const auto load_if = [&](auto is_inside) {
#pragma unroll
      for (int e = 0; e < per_thread / parts; ++e, source += per_pass * stored.col_stride) {
        if (is_inside(e)) loaded[e] = *source;
      }
    };
    if (cols > (per_thread / parts - 1) * per_pass) {
      load_if([](int /*e*/) { return true; });
    } else {
      load_if([&](int e) { return e * per_pass < cols; });
    }
#pragma unroll
    for (int e = 0; e < per_thread / parts; ++e) {
      float* to = KMajor ? &values_[j + e * per_pass][i * parts] : &values_[i][(j + e * per_pass) * parts];
      *reinterpret_cast<T*>(to) = conjugate_if(stored.conjugated, loaded[e]);
    }
    __syncthreads();
  }

  float (&values_)[edge][edge + 1];
};

template <class T>
__global__ __launch_bounds__(pack_threads) void gather_run_stats(const __grid_constant__ SplitJob job) {
  wait_for_prior_grid();
  if (resolved(job.call.alpha).is(0)) return;
  __shared__ float values[edge][edge + 1];
  const Patch<T> patch(job, blockIdx.x, values);
  RunStats own{};
#pragma unroll
  for (int e = 0; patch.counts && e < per_thread; ++e) {
    const float x = patch.value(e / chunk_edge, e % chunk_edge);
    own = {std::max(own.peak, split::magnitude_bits(x)), fmaf(std::fabs(x), 1.0F / edge, own.mean)};
  }
  own = {across<threads_per_line>(own.peak, Larger{}), across<threads_per_line>(own.mean, std::plus{})};
  if (Patch<T>::chunk() == 0) patch.operand.stats_of(patch.line, patch.run) = own;
}

// A warp takes each line.
__global__ __launch_bounds__(pack_threads) void summarise_lines(const __grid_constant__ SplitJob job) {
  wait_for_prior_grid();
  for (Index word = grid_thread_index(); word < job.refusals.flag_words; word += grid_threads())
    job.refusals.any[word] = 0;
  const Index warp = grid_thread_index() / warp_threads;
  const int side = warp < job.operands[0].padded_lines ? 0 : 1;
  const SplitOperand& x = job.operands[side];
  const Index line = warp - side * job.operands[0].padded_lines;
  const int runs = line < x.source.rows && !resolved(job.call.alpha).is(0) ? x.runs : 0;

  std::uint32_t peak = 0;
  double total = 0;
  int first = x.runs;
  int end = 0;
#pragma unroll 4
  for (int run = lane_index(); run < runs; run += warp_threads) {
    const RunStats found = x.stats_of(line, run);
    peak = std::max(peak, found.peak);
    total += found.mean;
    if (found.peak != 0) first = std::min(first, run), end = run + 1;
  }
  peak = __reduce_max_sync(full_mask, peak);
  total = across<warp_threads>(total, std::plus{});
  const int shift = split::shift_for(peak);
  // A line of zeros has no terms, so a huge level lets it pass every test of witnesses.
  const float mean = peak != 0 ? static_cast<float>(scalbn(total / x.runs, shift)) : 0x1p100F;
  const bool gives_nan = split::is_nan(peak) && !job.call.is_block_triangular();
  const SplitLine summary{
      .traits = (split::is_finite(peak) ? 0U : witness::unsplittable) | (gives_nan ? witness::gives_nan : 0U),
      .first_run = __reduce_min_sync(full_mask, first),
      .end_run = __reduce_max_sync(full_mask, end),
      .shift = shift,
      .level = witness::level_for(mean)};
  if (lane_index() == 0) x.lines[line] = summary;
}

// The addresses of one thread's chunk rows in one packed line.
class Slots {
 public:
  __device__ Slots(const SplitJob& job, int side, Index line, int run, int chunk) {
    const Operand& packed = job.operands[side].packed;
    const auto line_in_chunk = static_cast<int>(line) % chunk_edge;
    f16* start = static_cast<f16*>(packed.data) + (line - line_in_chunk) * packed.row_stride + Index{run} * 2 * edge;
    const auto slot = [&](int row) {
      return reinterpret_cast<uint4*>(start + row * packed.row_stride) + (line_in_chunk ^ row);
    };
    highs_ = slot(chunk + (1 - side) * half_chunks);
    lows_ = slot(chunk + side * half_chunks);
  }

  __device__ void write(int group, uint4 highs, uint4 lows) const {
    highs_[group * chunk_edge] = highs;
    lows_[group * chunk_edge] = lows;
  }

 private:
  uint4* highs_;
  uint4* lows_;
};

template <class T>
__device__ __forceinline__ void write_chunks(const SplitJob& job, const Patch<T>& patch,
                                             const ChunkRow (&highs)[groups], const ChunkRow (&lows)[groups]) {
  const auto write = [&](int side, Index line, auto bits_of) {
    const Slots slots(job, side, line, patch.run, Patch<T>::chunk());
#pragma unroll
    for (int group = 0; group < groups; ++group) slots.write(group, bits_of(highs[group]), bits_of(lows[group]));
  };
  const auto as_is = [](const ChunkRow& x) { return std::bit_cast<uint4>(x); };
  if (complex_number<T> && patch.side == 0) {
    for (int part = 0; part < 2; ++part)
      write(0, 2 * patch.line + part, [&](const ChunkRow& x) { return for_part(x, part); });
  } else {
    write(patch.side, patch.line, as_is);
    if (job.is_gram()) write(1, patch.line, as_is);
  }
}

template <class T>
__device__ __forceinline__ void write_samples(const Patch<T>& patch, SplitLine& line) {
  const SplitOperand& x = patch.operand;
  int solids = 0;
#pragma unroll
  for (int group = 0; group < groups; ++group) {
    witness::Masks own;
#pragma unroll
    for (int e = 0; patch.counts && e < chunk_edge; ++e)
      own.note(e, split::scaled(patch.value(group, e), line.shift), line.level);
    const auto joined = [](std::uint32_t bits) { return bits_of_line(bits << Patch<T>::chunk() * chunk_edge); };
    const witness::Masks masks{joined(own.solid), joined(own.wide), joined(own.full)};
    if (Patch<T>::chunk() == 0) x.sample(patch.line, (patch.run >> x.sample_shift) * groups + group) = masks;
    solids += __popc(masks.solid);
  }
  if (Patch<T>::chunk() == 0 && solids > 0) atomicAdd(&line.solids, solids);
}

template <class T>
__global__ __launch_bounds__(pack_threads, 4) void write_halves(const __grid_constant__ SplitJob job) {
  wait_for_prior_grid();
  if (resolved(job.call.alpha).is(0)) return;
  __shared__ float values[edge][edge + 1];
  // The patches go in reverse order, since what the first pass read last is still in L2.
  const Patch<T> patch(job, gridDim.x - 1 - blockIdx.x, values);
  SplitLine& line = patch.operand.lines[patch.line];
  const int shift = line.shift;
  if ((patch.run & ((1 << patch.operand.sample_shift) - 1)) == 0) write_samples(patch, line);
  if (!patch.counts) return;

  split::Remainders remainders;
  float least = INFINITY;
  std::uint32_t nonzero[groups] = {};
  ChunkRow highs[groups];
  ChunkRow lows[groups];
#pragma unroll
  for (int group = 0; group < groups; ++group) {
#pragma unroll
    for (int e = 0; e < chunk_edge; ++e) {
      const float x = patch.value(group, e);
      const float scaled = split::scaled(x, shift);
      const split::Halves halves = split::halves_of(scaled);
      highs[group].items[e] = halves.high;
      lows[group].items[e] = halves.low;
      remainders.note(scaled, halves);
      if (x == 0) continue;
      least = fminf(least, std::fabs(scaled));
      nonzero[group] |= 1U << e;
    }
    nonzero[group] = bits_of_line(nonzero[group] << Patch<T>::chunk() * chunk_edge);
  }
  const bool has_faint = job.guard.is_faint(1, least);
  std::uint32_t traits = bits_of_line(remainders.traits(has_faint));
  if (patch.line < patch.operand.source.rows) write_chunks(job, patch, highs, lows);
  if (has_faint) {
    std::uint32_t faint = 0;
#pragma unroll 1
    for (int e = 0; e < per_thread; ++e) {
      const float x = patch.value(e / chunk_edge, e % chunk_edge);
      faint += job.guard.is_faint(x, split::scaled(x, shift)) ? 1 : 0;
    }
    atomicAdd(&line.faint, faint);
  }
  if (Patch<T>::chunk() != 0) return;
  constexpr std::uint32_t real_parts = complex_number<T> ? 0x55555555U : ~0U;
  if (((nonzero[0] | nonzero[1]) & real_parts) != 0) traits |= witness::has_real;
  if (((nonzero[0] | nonzero[1]) & ~real_parts) != 0) traits |= witness::has_imaginary;
  if (traits != 0) atomicOr(&line.traits, traits);
  patch.operand.nonzero(patch.line, patch.run) = std::uint64_t{nonzero[1]} << 32U | nonzero[0];
}

}  // namespace

void pack_split(const SplitJob& job, const Target& target) {
  const bool complex = is_complex(job.call.a.type);
  const auto& [a, b] = job.operands;
  const Grid patches{Index{patches_in(a)} + (job.is_gram() ? 0 : patches_in(b)), pack_threads};
  const Index lines = Index{a.padded_lines} + (job.is_gram() ? 0 : b.padded_lines);
  launch_dependent(complex ? gather_run_stats<Complex<float>> : gather_run_stats<f32>, patches, target, job);
  launch_dependent(summarise_lines, {lines * warp_threads / pack_threads, pack_threads}, target, job);
  launch_dependent(complex ? write_halves<Complex<float>> : write_halves<f32>, patches, target, job);
}

}  // namespace heddle::detail::gpu
