// Two passes over the FP32 operands: one finds each line's scale, and one writes the halves. Unless the lines are long,
// a cluster of blocks makes both passes in one kernel, and the second finds its data in the cache.

#include <cooperative_groups.h>

#include <bit>

#include "cuda/kernels.hpp"
#include "cuda/sm90/methods.hpp"
#include "cuda/sm90/overlap.cuh"
#include "cuda/sm90/split_steps.hpp"

namespace heddle::detail::cuda::sm90 {
namespace {

// A block takes a square patch of one operand, which it turns k-major in shared memory.
constexpr int edge = split_run;
constexpr int pack_threads = 256;
constexpr int per_thread = edge * edge / pack_threads;
constexpr int threads_per_line = pack_threads / edge;
constexpr int piece = 8;  // Halves in one 16-byte store.

struct Piece {
  f16 items[piece];
};

// Each (re, im) as (re, -im), or as (im, re).
__device__ uint4 for_part(const Piece& x, int part) {
  const auto pair = [&](std::uint32_t both) { return part == 0 ? both ^ 0x80000000U : __byte_perm(both, 0, 0x1032); };
  const auto pairs = std::bit_cast<uint4>(x);
  return {pair(pairs.x), pair(pairs.y), pair(pairs.z), pair(pairs.w)};
}

struct PackArguments {
  SplitOperand operands[2];
  Coefficient alpha;
  split::Guard guard;
  unsigned patches_along_k;
  unsigned patches_down[2];

  [[nodiscard]] constexpr unsigned patches_of(int operand) const { return patches_down[operand] * patches_along_k; }
};

template <class T>
class Patch {
  static constexpr int parts = complex_number<T> ? 2 : 1;

 public:
  /// The patch that is number `down` among the lines and number `along` in k.
  __device__ Patch(const SplitOperand& of, unsigned down, unsigned along, float (&values)[edge][edge + 1])
      : operand(of), line(Index{down} * edge + thread_index() / threads_per_line), l0(Index{along} * edge), values_(values) {
    operand.source.row_stride != 1 ? load<true>(Index{down} * edge) : load<false>(Index{down} * edge);
  }

  /// The patch that is number `index` of all.
  static __device__ Patch at(const PackArguments& arguments, unsigned index, float (&values)[edge][edge + 1]) {
    const int which = index < arguments.patches_of(0) ? 0 : 1;
    index -= which * arguments.patches_of(0);
    // Neighbouring blocks take neighbouring memory.
    const bool k_major = arguments.operands[which].source.row_stride != 1;
    const unsigned fastest = k_major ? arguments.patches_along_k : arguments.patches_down[which];
    return {arguments.operands[which], k_major ? index / fastest : index % fastest, k_major ? index % fastest : index / fastest, values};
  }

  [[nodiscard]] __device__ std::uint32_t own_peak() const {
    std::uint32_t peak = 0;
#pragma unroll
    for (int e = 0; e < per_thread; ++e) peak = std::max(peak, split::magnitude_bits(value(e)));
    return peak;
  }

  /// Where in the patch this thread's value number `e` lies along k.
  static __device__ int offset(int e) {
    return e / piece * split_group + thread_index() % threads_per_line * piece + e % piece;
  }
  [[nodiscard]] __device__ float value(int e) const { return values_[thread_index() / threads_per_line][offset(e)]; }

  const SplitOperand& operand;
  Index line;
  Index l0;  ///< It counts a complex element twice.

 private:
  template <bool KMajor>
  __device__ __forceinline__ void load(Index line0) {
    constexpr int length = KMajor ? edge / parts : edge;
    constexpr int abreast = pack_threads / length;
    const Operand stored = KMajor ? operand.source.transposed() : operand.source;
    const int i = thread_index() % length;
    const int j = thread_index() / length;
    const Index row = (KMajor ? l0 / parts : line0) + i;
    const Index col = (KMajor ? line0 : l0 / parts) + j;
    const T* source = static_cast<const T*>(stored.data) + row + col * stored.col_stride;
    const int cols = row < stored.rows ? static_cast<int>(stored.cols - col) : 0;
    T loaded[per_thread / parts];
#pragma unroll
    for (int e = 0; e < per_thread / parts; ++e, source += abreast * stored.col_stride) {
      loaded[e] = e * abreast < cols ? *source : T{};
    }
#pragma unroll
    for (int e = 0; e < per_thread / parts; ++e) {
      float* to = KMajor ? &values_[j + e * abreast][i * parts] : &values_[i][(j + e * abreast) * parts];
      *reinterpret_cast<T*>(to) = conjugate_if(stored.conjugated, loaded[e]);
    }
    __syncthreads();
  }

  float (&values_)[edge][edge + 1];
};

__device__ std::uint32_t peak_of_line(std::uint32_t own) {
#pragma unroll
  for (int apart = 1; apart < threads_per_line; apart *= 2) own = std::max(own, __shfl_xor_sync(whole_warp, own, apart));
  return own;
}

template <class T>
__device__ __forceinline__ void write_patch(const Patch<T>& patch, std::uint32_t peak, const split::Guard& guard) {
  if (patch.line >= patch.operand.source.rows) return;
  split::Line& line = patch.operand.lines[patch.line];
  const int shift = split::shift_for(peak);

  std::uint32_t faint = 0;
  int last_faint = 0;
#pragma unroll
  for (int e0 = 0; e0 < per_thread; e0 += piece) {
    Piece high;
    Piece low;
#pragma unroll
    for (int e = 0; e < piece; ++e) {
      const float x = patch.value(e0 + e);
      const float scaled = split::scaled(x, shift);
      const split::Halves halves = split::halves_of(scaled);
      high.items[e] = halves.high;
      low.items[e] = halves.low;
      if (guard.is_faint(x, scaled)) {
        ++faint;
        last_faint = e0 + e;
      }
    }
    const int l = Patch<T>::offset(e0);
    const Operand& packed = patch.operand.packed;
    const auto write = [&](Index row, uint4 highs, uint4 lows) {
      f16* to = &packed.at<f16>(row, 2 * patch.l0 + l + l / split_group * split_group);
      *reinterpret_cast<uint4*>(to) = highs;
      *reinterpret_cast<uint4*>(to + split_group) = lows;
    };
    if (complex_number<T> && packed.rows > patch.operand.source.rows) {
      for (int part = 0; part < 2; ++part) write(2 * patch.line + part, for_part(high, part), for_part(low, part));
    } else {
      write(patch.line, std::bit_cast<uint4>(high), std::bit_cast<uint4>(low));
    }
  }
  if (faint != 0) {
    atomicAdd(&line.faint, faint);
    atomicMax(&line.last_faint, static_cast<std::uint32_t>(patch.l0 + Patch<T>::offset(last_faint)) / (complex_number<T> ? 2 : 1));
  }
}

template <class T>
__global__ __launch_bounds__(pack_threads) void find_peaks(const __grid_constant__ PackArguments arguments) {
  __shared__ float values[edge][edge + 1];
  await_earlier_kernels();
  if (resolved(arguments.alpha).is(0)) return;
  const auto patch = Patch<T>::at(arguments, blockIdx.x, values);
  const std::uint32_t peak = peak_of_line(patch.own_peak());
  if (thread_index() % threads_per_line == 0) atomicMax(&patch.operand.lines[patch.line].peak, peak);
}

template <class T>
__global__ __launch_bounds__(pack_threads) void write_halves(const __grid_constant__ PackArguments arguments) {
  __shared__ float values[edge][edge + 1];
  await_earlier_kernels();
  if (resolved(arguments.alpha).is(0)) return;
  // Backwards, since what the first pass read last is still in L2.
  const auto patch = Patch<T>::at(arguments, gridDim.x - 1 - blockIdx.x, values);
  write_patch(patch, patch.operand.lines[patch.line].peak, arguments.guard);
}

// The blocks of a cluster take turns along the same lines.
template <class T>
__global__ __launch_bounds__(pack_threads) void pack_at_once(const __grid_constant__ PackArguments arguments, uint4* refusals, Index vectors) {
  __shared__ float values[edge][edge + 1];
  __shared__ std::uint32_t peaks[edge];
  await_earlier_kernels();
  for (Index index = grid_thread_index(); index < vectors; index += grid_threads()) refusals[index] = {};
  if (resolved(arguments.alpha).is(0)) return;
  const auto cluster = cooperative_groups::this_cluster();
  const unsigned blocks = cluster.num_blocks();
  const unsigned group = blockIdx.x / blocks;
  const bool is_b = group >= arguments.patches_down[0];
  const SplitOperand& operand = arguments.operands[is_b ? 1 : 0];
  const unsigned down = is_b ? group - arguments.patches_down[0] : group;
  const int own_line = thread_index() / threads_per_line;
  const bool leads = thread_index() % threads_per_line == 0;
  split::Line& line = operand.lines[down * edge + own_line];

  std::uint32_t peak = 0;
  for (unsigned along = cluster.block_rank(); along < arguments.patches_along_k; along += blocks) {
    peak = std::max(peak, Patch<T>(operand, down, along, values).own_peak());
    __syncthreads();
  }
  peak = peak_of_line(peak);
  if (leads) peaks[own_line] = peak;
  if (leads && cluster.block_rank() == 0) line = {};
  cluster.sync();
  for (unsigned other = thread_index() % threads_per_line; other < blocks; other += threads_per_line) {
    peak = std::max(peak, *cluster.map_shared_rank(&peaks[own_line], static_cast<int>(other)));
  }
  peak = peak_of_line(peak);
  cluster.barrier_arrive();
  if (leads && cluster.block_rank() == 0) line.peak = peak;
  for (unsigned along = cluster.block_rank(); along < arguments.patches_along_k; along += blocks) {
    write_patch(Patch<T>(operand, down, along, values), peak, arguments.guard);
    __syncthreads();
  }
  // A block must outlive the others' reads of its peaks.
  cluster.barrier_wait();
}

unsigned patches_in(Index length) { return static_cast<unsigned>(ceil_div(length, edge)); }

}  // namespace

void pack_split(const SplitOperand& a, const SplitOperand& b, const Coefficient& alpha, const Records& records, const Target& target) {
  const bool complex = is_complex(a.source.type);
  const Index k = a.source.cols * (complex ? 2 : 1);
  const PackArguments arguments{
      {a, b}, alpha, split::Guard(k), patches_in(k), {patches_in(a.source.rows), a.lines == b.lines ? 0 : patches_in(b.source.rows)}};
  // Tuned on an H100: a block's patches must be few, unless there are enough blocks to hide each other's waits.
  constexpr unsigned most_blocks = 8;
  const Index groups = Index{arguments.patches_down[0]} + arguments.patches_down[1];
  const unsigned most_turns = groups * most_blocks >= 2 * target.chip.multiprocessors ? 6 : 3;
  if (const Index turns = ceil_div(arguments.patches_along_k, most_blocks); turns <= most_turns) {
    const auto blocks = static_cast<int>(ceil_div(arguments.patches_along_k, turns));
    return launch_early(complex ? pack_at_once<Complex<float>> : pack_at_once<f32>,
                        {.blocks = groups * blocks, .threads = pack_threads, .cluster = blocks}, target, arguments,
                        reinterpret_cast<uint4*>(records.start), records.refusal_bytes / vector_bytes);
  }
  clear(records.start, records.bytes, target);
  const Grid grid{Index{arguments.patches_of(0)} + arguments.patches_of(1), pack_threads};
  launch_early(complex ? find_peaks<Complex<float>> : find_peaks<f32>, grid, target, arguments);
  launch_early(complex ? write_halves<Complex<float>> : write_halves<f32>, grid, target, arguments);
}

}  // namespace heddle::detail::cuda::sm90
