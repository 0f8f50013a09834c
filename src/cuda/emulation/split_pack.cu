// Packs the FP32 operands. One pass gathers statistics for each run of each line, a warp reduces a line's, and a second
// pass writes the halves and the guard's masks. A block does all three for its lines, and so reads them from memory
// once. Only a few long lines are shared among blocks, with a kernel for each step.

#include <bit>

#include "cuda/emulation/split_steps.hpp"
#include "cuda/gemm/tile_scheduler.hpp"
#include "cuda/ptx.cuh"
#include "gpu/launch.cuh"

namespace heddle::detail::gpu {
namespace {

constexpr int most_warps = 32;
constexpr int summary_threads = 256;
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

// What a warp holds at a time: one run of eight lines. Each thread has a chunk's row in each group.
template <class T>
class Patch {
  static constexpr int parts = complex_number<T> ? 2 : 1;

 public:
  __device__ __forceinline__ Patch(const SplitJob& job, Lines lines)
      : side(lines.side),
        operand(job.operands[side]),
        line(lines.first + lane_index() / threads_per_line),
        first_term_(TriangularRange(operand.source).first(lines.first)),
        end_term_(TriangularRange(operand.source).end(lines.first)) {}

  __device__ __forceinline__ void load(int run_index) {
    run = run_index;
    for_each([](float& value, int /*offset*/, int /*part*/) { value = 0; });
    if (counts() && line < operand.source.rows) load_from((run * split_run + chunk() * chunk_edge) / parts);
  }

  /// If not, it is in the zero part of a block-triangular operand, which the product never reads.
  [[nodiscard]] __device__ bool counts() const {
    return run * (split_run / parts) >= first_term_ && run * (split_run / parts) < end_term_;
  }

  /// The chunk of each group that this thread writes a row of.
  static __device__ int chunk() { return lane_index() % threads_per_line; }

  int side;
  const SplitOperand& operand;
  int line;
  int run = 0;
  float values[groups][chunk_edge] = {};  ///< A complex element is two of them.

 private:
  __device__ __forceinline__ void load_from(int l) {
    const Operand& source = operand.source;
    const auto* first = reinterpret_cast<const float*>(&source.at<T>(line, l));
    Index stride = source.col_stride * parts;
    auto length = static_cast<unsigned>(source.cols);
    // Otherwise every offset would be kept in registers from one run to the next.
    make_opaque(length, stride);
    const int left = static_cast<int>(length) - l;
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

  int first_term_;
  int end_term_;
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
__device__ __forceinline__ void write_halves(const SplitJob& job, const Patch<T>& patch, int shift) {
  // A's complex lines are packed twice, and so are the lines of a matrix that is both operands.
  const bool is_doubled = complex_number<T> && patch.side == 0;
  const Slots slots(job, patch.side, Index{is_doubled ? 2 : 1} * patch.line, patch.run, Patch<T>::chunk());
  const Slots copies(job, is_doubled ? 0 : 1, is_doubled ? Index{2} * patch.line + 1 : patch.line, patch.run,
                     Patch<T>::chunk());
#pragma unroll
  for (int group = 0; group < groups; ++group) {
    ChunkRow highs;
    ChunkRow lows;
#pragma unroll
    for (int e = 0; e < chunk_edge; ++e) {
      const split::Halves halves = split::halves_of(split::scaled(patch.values[group][e], shift));
      highs.items[e] = halves.high;
      lows.items[e] = halves.low;
    }
    if (is_doubled) {
      slots.write(group, for_part(highs, 0), for_part(lows, 0));
      copies.write(group, for_part(highs, 1), for_part(lows, 1));
    } else {
      slots.write(group, std::bit_cast<uint4>(highs), std::bit_cast<uint4>(lows));
      if (!complex_number<T> && job.is_gram())
        copies.write(group, std::bit_cast<uint4>(highs), std::bit_cast<uint4>(lows));
    }
  }
}

// Returns how many of the line's values are solid.
template <class T>
__device__ __forceinline__ int write_samples(const Patch<T>& patch, int shift, float level) {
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
  return solids;
}

// The second pass, for one thread. In ordinary data no value is faint or 0, and the first few give a line every trait,
// so most of the tests are passed over.
template <class T>
class Splitter {
 public:
  __device__ Splitter(const SplitJob& job, SplitLine& line)
      : job_(job), line_(line), shift_(line.shift), level_(line.level) {}

  __device__ __forceinline__ void write(const Patch<T>& patch) {
    if ((patch.run & ((1 << patch.operand.sample_shift) - 1)) == 0) solids_ += write_samples(patch, shift_, level_);
    if (!patch.counts()) return;
    if (patch.line < patch.operand.source.rows) write_halves(job_, patch, shift_);
    float least = HUGE_VALF;
#pragma unroll
    for (const auto& values : patch.values) {
      note_remainders(values);
#pragma unroll
      for (const float x : values) least = fminf(least, std::fabs(x));
    }
    const bool has_small_value = least == 0 || job_.guard.is_faint(least, split::scaled(least, shift_));
    const std::uint64_t nonzero = in_any_lane(has_small_value) ? note_small_values(patch) : ~std::uint64_t{0};
    constexpr std::uint64_t real_parts = complex_number<T> ? 0x5555555555555555U : ~std::uint64_t{0};
    if ((nonzero & real_parts) != 0) traits_ |= witness::has_real;
    if ((nonzero & ~real_parts) != 0) traits_ |= witness::has_imaginary;
    if (Patch<T>::chunk() == 0) patch.operand.nonzero(patch.line, patch.run) = nonzero;
  }

  // Adds what it has found to the line's record.
  __device__ __forceinline__ void finish() const {
    const std::uint32_t faint = across<threads_per_line>(faint_, std::plus{});
    const std::uint32_t traits = traits_ | (faint > 0 ? split::traits_of_faint_value : 0U);
    if (Patch<T>::chunk() != 0) return;
    if (solids_ > 0) atomicAdd(&line_.solids, solids_);
    if (faint > 0) atomicAdd(&line_.faint, faint);
    if (traits != 0) atomicOr(&line_.traits, traits);
  }

 private:
  __device__ __forceinline__ void note_remainders(const float (&values)[chunk_edge]) {
    if (in_all_lanes((~traits_ & split::Remainders::all_traits) == 0)) return;
    split::Remainders remainders;
#pragma unroll
    for (const float x : values) remainders.note(split::scaled(x, shift_));
    traits_ |= bits_of_line(remainders.traits());
  }

  // Counts the faint ones, and returns a bit for each value of the line's run that is not 0.
  __device__ __forceinline__ std::uint64_t note_small_values(const Patch<T>& patch) {
    std::uint64_t nonzero = 0;
#pragma unroll
    for (int group = 0; group < groups; ++group) {
      std::uint32_t own = 0;
#pragma unroll
      for (int e = 0; e < chunk_edge; ++e) {
        const float x = patch.values[group][e];
        if (job_.guard.is_faint(x, split::scaled(x, shift_))) ++faint_;
        if (x != 0) own |= 1U << e;
      }
      nonzero |= std::uint64_t{bits_of_line(own << Patch<T>::chunk() * chunk_edge)} << group * split_group;
    }
    return nonzero;
  }

  const SplitJob& job_;
  SplitLine& line_;
  int shift_;
  float level_;
  std::uint32_t faint_ = 0;
  // These two are the same in all of a line's threads.
  std::uint32_t traits_ = 0;
  std::uint32_t solids_ = 0;
};

constexpr Index padded_lines_in(const SplitJob& job) {
  return Index{job.operands[0].padded_lines} + (job.is_gram() ? 0 : job.operands[1].padded_lines);
}

enum class Passes : std::uint8_t { first, second, both };

// A block takes `span` runs of eight lines, and its warps take those runs in turn. Neighbouring blocks have
// neighbouring lines.
template <class T, Passes Which>
__global__ __launch_bounds__(most_warps* warp_threads, 1) void pack_lines(const __grid_constant__ SplitJob job,
                                                                          int span) {
  wait_for_prior_grid();
  release_next_grid();
  if (Which != Passes::second) clear_flags(job.refusals);
  const unsigned blocks_across = Which == Passes::both ? gridDim.x : padded_lines_in(job) / warp_lines;
  const Lines own = Lines::at(job, Index{blockIdx.x % blocks_across} * warp_lines);
  const SplitOperand& x = job.operands[own.side];
  const int warps = static_cast<int>(blockDim.x) / warp_threads;
  const int start = static_cast<int>(blockIdx.x / blocks_across) * span;
  const int first = start + warp_index();
  const bool has_values = own.first < x.source.rows && !resolved(job.call.alpha).is(0);
  // The shuffle tells the compiler that the loops are uniform across the warp.
  const int end = word_of_lane(has_values ? std::min(start + span, x.runs) : 0, 0);

  Patch<T> patch(job, own);
#pragma unroll 1
  for (int run = first; Which != Passes::second && run < end; run += warps) {
    patch.load(run);
    write_stats(patch);
  }
  if constexpr (Which == Passes::both) {
    __syncthreads();
#pragma unroll 1
    for (int line = warp_index(); line < warp_lines; line += warps) summarise(job, x, own.first + line);
    __syncthreads();
  }
  if (Which == Passes::first || first >= end) return;

  // The second pass goes backwards, from the patch that the first one still holds to those that are in the cache.
  if (Which == Passes::second) patch.load(first + (end - 1 - first) / warps * warps);
  Splitter<T> splitter(job, x.lines[patch.line]);
#pragma unroll 1
  while (true) {
    splitter.write(patch);
    if (patch.run == first) break;
    patch.load(patch.run - warps);
  }
  splitter.finish();
}

__global__ __launch_bounds__(summary_threads) void summarise_lines(const __grid_constant__ SplitJob job) {
  wait_for_prior_grid();
  const Lines own = Lines::at(job, grid_thread_index() / warp_threads);
  summarise(job, job.operands[own.side], own.first);
}

template <class T>
void pack_as(const SplitJob& job, const Target& target) {
  const Index blocks = padded_lines_in(job) / warp_lines;
  const int runs = job.operands[0].runs;
  if (runs <= 4 * most_warps || blocks >= target.chip.multiprocessors) {
    const int each = std::max<int>(ceil_div(runs, most_warps), 2);
    const auto warps = static_cast<int>(ceil_div(runs, each));
    return launch_dependent(pack_lines<T, Passes::both>, {blocks, warps * warp_threads}, target, job, runs);
  }
  constexpr int warps = 8;
  constexpr int span = 2 * warps;
  const Grid spans{blocks * ceil_div(runs, span), warps * warp_threads};
  launch_dependent(pack_lines<T, Passes::first>, spans, target, job, span);
  launch_dependent(summarise_lines, {padded_lines_in(job) * warp_threads / summary_threads, summary_threads}, target,
                   job);
  launch_dependent(pack_lines<T, Passes::second>, spans, target, job, span);
}

}  // namespace

void pack_split(const SplitJob& job, const Target& target) {
  (is_complex(job.call.a.type) ? pack_as<Complex<float>> : pack_as<f32>)(job, target);
}

}  // namespace heddle::detail::gpu
