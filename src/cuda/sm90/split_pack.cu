// Two passes over the FP32 operands: one finds each line's scale, and one writes the halves.

#include <bit>

#include "cuda/launch.cuh"
#include "cuda/sm90/split_steps.hpp"

namespace heddle::detail::cuda::sm90 {
namespace {

// A block takes a square patch of one operand, which it turns k-major in shared memory.
constexpr int edge = split_run;
constexpr int pack_threads = 256;
constexpr int per_thread = edge * edge / pack_threads;
constexpr int threads_per_line = pack_threads / edge;
constexpr int piece = 8;  // Halves in one 16-byte store.

struct PackArguments {
  SplitOperand operands[2];
  Coefficient alpha;
  split::Guard guard;
  unsigned patches_along_k;
  unsigned patches_down[2];

  [[nodiscard]] constexpr unsigned patches_of(int operand) const { return patches_down[operand] * patches_along_k; }
};

class Patch {
 public:
  __device__ Patch(const PackArguments& arguments, unsigned index, float (&values)[edge][edge + 1])
      : operand(arguments.operands[index < arguments.patches_of(0) ? 0 : 1]), values_(values) {
    const int which = index < arguments.patches_of(0) ? 0 : 1;
    index -= which * arguments.patches_of(0);
    // Neighbouring blocks take neighbouring memory.
    const bool k_major = operand.source.row_stride != 1;
    const unsigned fastest = k_major ? arguments.patches_along_k : arguments.patches_down[which];
    const Index i0 = Index{index % fastest} * edge;
    const Index j0 = Index{index / fastest} * edge;
    line = (k_major ? j0 : i0) + thread_index() / threads_per_line;
    l0 = k_major ? i0 : j0;
    load(k_major ? operand.source.transposed() : operand.source, i0, j0, k_major);
  }

  /// Where in the patch this thread's value number `e` lies along k.
  static __device__ int offset(int e) {
    return e / piece * split_group + thread_index() % threads_per_line * piece + e % piece;
  }
  [[nodiscard]] __device__ float value(int e) const { return values_[thread_index() / threads_per_line][offset(e)]; }

  const SplitOperand& operand;
  Index line;
  Index l0;

 private:
  __device__ void load(const Operand& stored, Index i0, Index j0, bool k_major) {
    const int i = thread_index() % edge;
    const int j = thread_index() / edge;
    const float* source = static_cast<const float*>(stored.data) + (i0 + i) + (j0 + j) * stored.col_stride;
    const int cols = i0 + i < stored.rows ? static_cast<int>(stored.cols - j0 - j) : 0;
    float loaded[per_thread];
#pragma unroll
    for (int e = 0; e < per_thread; ++e) {
      loaded[e] = e * threads_per_line < cols ? __ldg(source) : 0.0F;
      source += threads_per_line * stored.col_stride;
    }
    float* to = k_major ? &values_[j][i] : &values_[i][j];
    const int step = threads_per_line * (k_major ? edge + 1 : 1);
#pragma unroll
    for (int e = 0; e < per_thread; ++e) to[e * step] = loaded[e];
    __syncthreads();
  }

  float (&values_)[edge][edge + 1];
};

__global__ __launch_bounds__(pack_threads) void find_peaks(const __grid_constant__ PackArguments arguments) {
  if (resolved(arguments.alpha).is(0)) return;
  __shared__ float values[edge][edge + 1];
  const Patch patch(arguments, blockIdx.x, values);
  std::uint32_t peak = 0;
#pragma unroll
  for (int e = 0; e < per_thread; ++e) peak = std::max(peak, split::magnitude_bits(patch.value(e)));
#pragma unroll
  for (int apart = 1; apart < threads_per_line; apart *= 2) {
    peak = std::max(peak, __shfl_xor_sync(whole_warp, peak, apart));
  }
  if (thread_index() % threads_per_line == 0) atomicMax(&patch.operand.lines[patch.line].peak, peak);
}

__global__ __launch_bounds__(pack_threads) void write_halves(const __grid_constant__ PackArguments arguments) {
  if (resolved(arguments.alpha).is(0)) return;
  __shared__ float values[edge][edge + 1];
  // Backwards, since what the first pass read last is still in L2.
  const Patch patch(arguments, gridDim.x - 1 - blockIdx.x, values);
  if (patch.line >= patch.operand.source.rows) return;
  split::Line& line = patch.operand.lines[patch.line];
  const int shift = split::shift_for(line.peak);

  std::uint32_t faint = 0;
  int last_faint = 0;
#pragma unroll
  for (int e0 = 0; e0 < per_thread; e0 += piece) {
    struct {
      f16 items[piece];
    } high, low;
#pragma unroll
    for (int e = 0; e < piece; ++e) {
      const float x = patch.value(e0 + e);
      const float scaled = split::scaled(x, shift);
      const split::Halves halves = split::halves_of(scaled);
      high.items[e] = halves.high;
      low.items[e] = halves.low;
      if (arguments.guard.is_faint(x, scaled)) {
        ++faint;
        last_faint = e0 + e;
      }
    }
    const int l = Patch::offset(e0);
    f16* to = &patch.operand.packed.at<f16>(patch.line, 2 * patch.l0 + l + l / split_group * split_group);
    *reinterpret_cast<uint4*>(to) = std::bit_cast<uint4>(high);
    *reinterpret_cast<uint4*>(to + split_group) = std::bit_cast<uint4>(low);
  }
  if (faint != 0) {
    atomicAdd(&line.faint, faint);
    atomicMax(&line.last_faint, static_cast<std::uint32_t>(patch.l0 + Patch::offset(last_faint)));
  }
}

unsigned patches_in(Index length) { return static_cast<unsigned>(ceil_div(length, edge)); }

}  // namespace

void pack_split(const SplitOperand& a, const SplitOperand& b, const Coefficient& alpha, const Target& target) {
  const Index k = a.source.cols;
  const PackArguments arguments{
      {a, b}, alpha, split::Guard(k), patches_in(k), {patches_in(a.source.rows), patches_in(b.source.rows)}};
  const Grid grid{Index{arguments.patches_of(0)} + arguments.patches_of(1), pack_threads};
  launch(find_peaks, grid, target, arguments);
  launch(write_halves, grid, target, arguments);
}

}  // namespace heddle::detail::cuda::sm90
