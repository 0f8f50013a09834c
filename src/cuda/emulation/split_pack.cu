// Packs the FP32 operands. One pass gathers statistics for each run of each line, a warp reduces a line's, and a second
// pass writes the halves and the guard's masks. For short lines, one kernel does all three.

#include <bit>

#include "cuda/emulation/split_steps.hpp"
#include "cuda/gemm/tile_scheduler.hpp"
#include "gpu/launch.cuh"

namespace heddle::detail::gpu {
namespace {

constexpr int pack_threads = 256;
// With longer lines, the waits between the passes cost more than two launches.
constexpr int most_fused_runs = 16;
constexpr int threads_per_line = half_chunks;
constexpr int warp_lines = warp_threads / threads_per_line;
constexpr int groups = split_run / split_group;
static_assert(warp_lines == chunk_edge);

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

// Some neighbouring lines of one operand.
struct Lines {
  int side;
  int first;

  // The lines of B are numbered after those of A.
  static __device__ Lines at(const SplitJob& job, Index line) {
    const int side = line < job.operands[0].padded_lines ? 0 : 1;
    return {side, static_cast<int>(line - Index{side} * job.operands[0].padded_lines)};
  }
};

// A warp's part of a pass: one run of eight lines. Each thread has a chunk's row in each group.
template <class T>
class Patch {
  static constexpr int parts = complex_number<T> ? 2 : 1;

 public:
  __device__ __forceinline__ Patch(const SplitJob& job, Lines lines, int run_index)
      : side(lines.side),
        operand(job.operands[side]),
        line(lines.first + lane_index() / threads_per_line),
        run(run_index) {
    const TriangularRange range(operand.source);
    const int l0 = run * (split_run / parts);
    counts = l0 >= range.first(lines.first) && l0 < range.end(lines.first);
    if (counts && line < operand.source.rows) load(l0 + chunk() * (chunk_edge / parts));
  }

  /// The chunk of each group that this thread writes a row of.
  static __device__ int chunk() { return lane_index() % threads_per_line; }

  int side;
  const SplitOperand& operand;
  int line;
  int run;
  bool counts;  ///< If not, it is in the zero part of a block-triangular operand, which the product never reads.
  float values[groups][chunk_edge] = {};  ///< A complex element is two of them.

 private:
  __device__ __forceinline__ void load(int l) {
    const Operand& source = operand.source;
    const auto* first = reinterpret_cast<const float*>(&source.at<T>(line, l));
    const Index stride = source.col_stride * parts;
    const int left = static_cast<int>(source.cols) - l;
    const auto load_if = [&](auto is_inside) {
      for_each([&](float& value, int offset, int part) {
        if (is_inside(offset)) value = first[offset * stride + part];
      });
    };
    if (left < (split_group + chunk_edge) / parts) {
      load_if([&](int offset) { return offset < left; });
    } else if (source.col_stride != 1 || reinterpret_cast<std::uintptr_t>(first) % vector_bytes != 0) {
      load_if([](int /*offset*/) { return true; });
    } else {
#pragma unroll
      for (int at = 0; at < groups * chunk_edge; at += 4) {
        const float4 four = *reinterpret_cast<const float4*>(first + at / chunk_edge * split_group + at % chunk_edge);
        memcpy(&values[at / chunk_edge][at % chunk_edge], &four, sizeof(four));
      }
    }
    if (complex_number<T> && source.conjugated)
      for_each([](float& value, int /*offset*/, int part) { value = part == 1 ? -value : value; });
  }

  // Calls f(a value, its element's distance from this thread's first, which part of that it is).
  template <class F>
  __device__ __forceinline__ void for_each(F f) {
#pragma unroll
    for (int at = 0; at < groups * chunk_edge; ++at)
      f(values[at / chunk_edge][at % chunk_edge], (at / chunk_edge * split_group + at % chunk_edge) / parts,
        at % parts);
  }
};

template <class T>
__device__ __forceinline__ void write_stats(const Patch<T>& patch) {
  RunStats own{};
#pragma unroll
  for (int e = 0; e < groups * chunk_edge; ++e) {
    const float x = patch.values[e / chunk_edge][e % chunk_edge];
    own = {std::max(own.peak, split::magnitude_bits(x)), fmaf(std::fabs(x), 1.0F / split_run, own.mean)};
  }
  own = {across<threads_per_line>(own.peak, Larger{}), across<threads_per_line>(own.mean, std::plus{})};
  if (Patch<T>::chunk() == 0) patch.operand.stats_of(patch.line, patch.run) = own;
}

__device__ void clear_flags(const Refusals& refusals) {
  for (Index word = grid_thread_index(); word < refusals.flag_words; word += grid_threads()) refusals.any[word] = 0;
}

// For a whole warp.
__device__ __forceinline__ void summarise(const SplitJob& job, const SplitOperand& x, int line) {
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
    f16* start =
        static_cast<f16*>(packed.data) + (line - line_in_chunk) * packed.row_stride + Index{run} * 2 * split_run;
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
      write(0, Index{2} * patch.line + part, [&](const ChunkRow& x) { return for_part(x, part); });
  } else {
    write(patch.side, patch.line, as_is);
    if (job.is_gram()) write(1, patch.line, as_is);
  }
}

template <class T>
__device__ __forceinline__ void write_samples(const Patch<T>& patch, int shift, float level) {
  const SplitOperand& x = patch.operand;
  int solids = 0;
#pragma unroll
  for (int group = 0; group < groups; ++group) {
    witness::Masks own;
#pragma unroll
    for (int e = 0; e < chunk_edge; ++e) own.note(e, split::scaled(patch.values[group][e], shift), level);
    const auto joined = [](std::uint32_t bits) { return bits_of_line(bits << Patch<T>::chunk() * chunk_edge); };
    const witness::Masks masks{joined(own.solid), joined(own.wide), joined(own.full)};
    if (Patch<T>::chunk() == 0) x.sample(patch.line, (patch.run >> x.sample_shift) * groups + group) = masks;
    solids += __popc(masks.solid);
  }
  if (Patch<T>::chunk() == 0 && solids > 0) atomicAdd(&x.lines[patch.line].solids, solids);
}

template <class T>
__device__ __forceinline__ void write_halves(const SplitJob& job, const Patch<T>& patch) {
  SplitLine& line = patch.operand.lines[patch.line];
  const int shift = line.shift;
  if ((patch.run & ((1 << patch.operand.sample_shift) - 1)) == 0) write_samples(patch, shift, line.level);
  if (!patch.counts) return;

  split::Remainders remainders;
  std::uint32_t faint = 0;
  std::uint32_t nonzero[groups] = {};
  ChunkRow highs[groups];
  ChunkRow lows[groups];
#pragma unroll
  for (int group = 0; group < groups; ++group) {
#pragma unroll
    for (int e = 0; e < chunk_edge; ++e) {
      const float x = patch.values[group][e];
      const float scaled = split::scaled(x, shift);
      const split::Halves halves = split::halves_of(scaled);
      highs[group].items[e] = halves.high;
      lows[group].items[e] = halves.low;
      remainders.note(scaled, halves);
      if (job.guard.is_faint(x, scaled)) ++faint;
      if (x != 0) nonzero[group] |= 1U << e;
    }
    nonzero[group] = bits_of_line(nonzero[group] << Patch<T>::chunk() * chunk_edge);
  }
  std::uint32_t traits = bits_of_line(remainders.traits(faint > 0));
  if (patch.line < patch.operand.source.rows) write_chunks(job, patch, highs, lows);
  if (faint > 0) atomicAdd(&line.faint, faint);
  if (Patch<T>::chunk() != 0) return;
  constexpr std::uint32_t real_parts = complex_number<T> ? 0x55555555U : ~0U;
  if (((nonzero[0] | nonzero[1]) & real_parts) != 0) traits |= witness::has_real;
  if (((nonzero[0] | nonzero[1]) & ~real_parts) != 0) traits |= witness::has_imaginary;
  if (traits != 0) atomicOr(&line.traits, traits);
  patch.operand.nonzero(patch.line, patch.run) = std::uint64_t{nonzero[1]} << 32U | nonzero[0];
}

// A block takes eight lines, with a warp for each run.
template <class T>
__global__ __launch_bounds__(most_fused_runs* warp_threads, 2) void pack_lines(const __grid_constant__ SplitJob job) {
  wait_for_prior_grid();
  clear_flags(job.refusals);
  const Lines own = Lines::at(job, Index{blockIdx.x} * warp_lines);
  const SplitOperand& x = job.operands[own.side];
  const int run = warp_index();
  const auto summarise_own = [&] {
#pragma unroll 1
    for (int line = run; line < warp_lines; line += x.runs) summarise(job, x, own.first + line);
  };
  if (own.first >= x.source.rows || resolved(job.call.alpha).is(0)) return summarise_own();
  const Patch<T> patch(job, own, run);
  write_stats(patch);
  __syncthreads();
  summarise_own();
  __syncthreads();
  write_halves(job, patch);
}

constexpr Index patches_in(const SplitOperand& x) { return ceil_div(x.source.rows, warp_lines) * x.runs; }
constexpr Index patches_in(const SplitJob& job) {
  return patches_in(job.operands[0]) + (job.is_gram() ? 0 : patches_in(job.operands[1]));
}

// One pass alone, with a warp for each patch.
template <class T, bool IsFirst>
__global__ __launch_bounds__(pack_threads, 4) void pass_over_patches(const __grid_constant__ SplitJob job) {
  wait_for_prior_grid();
  const Index warp = Index{blockIdx.x} * (pack_threads / warp_threads) + warp_index();
  if (resolved(job.call.alpha).is(0) || warp >= patches_in(job)) return;
  // The second pass goes backwards, since what the first read last is still in L2.
  const Index number = IsFirst ? warp : patches_in(job) - 1 - warp;
  const int side = number < patches_in(job.operands[0]) ? 0 : 1;
  const SplitOperand& x = job.operands[side];
  const auto index = static_cast<unsigned>(number - side * patches_in(job.operands[0]));
  // Neighbouring warps take neighbouring memory.
  const bool k_major = x.source.row_stride != 1;
  const auto fastest = static_cast<unsigned>(k_major ? x.runs : ceil_div(x.source.rows, warp_lines));
  const auto slow = static_cast<int>(index / fastest);
  const auto fast = static_cast<int>(index % fastest);
  const Patch<T> patch(job, {side, (k_major ? slow : fast) * warp_lines}, k_major ? fast : slow);
  IsFirst ? write_stats(patch) : write_halves(job, patch);
}

__global__ __launch_bounds__(pack_threads) void summarise_lines(const __grid_constant__ SplitJob job) {
  wait_for_prior_grid();
  clear_flags(job.refusals);
  const Lines own = Lines::at(job, grid_thread_index() / warp_threads);
  summarise(job, job.operands[own.side], own.first);
}

template <class T>
void pack_as(const SplitJob& job, const Target& target) {
  const auto& [a, b] = job.operands;
  const Index lines = Index{a.padded_lines} + (job.is_gram() ? 0 : b.padded_lines);
  if (a.runs <= most_fused_runs)
    return launch_dependent(pack_lines<T>, {lines / warp_lines, a.runs * warp_threads}, target, job);
  const Grid patches{ceil_div(patches_in(job) * warp_threads, pack_threads), pack_threads};
  launch_dependent(pass_over_patches<T, true>, patches, target, job);
  launch_dependent(summarise_lines, {lines * warp_threads / pack_threads, pack_threads}, target, job);
  launch_dependent(pass_over_patches<T, false>, patches, target, job);
}

}  // namespace

void pack_split(const SplitJob& job, const Target& target) {
  (is_complex(job.call.a.type) ? pack_as<Complex<float>> : pack_as<f32>)(job, target);
}

}  // namespace heddle::detail::gpu
