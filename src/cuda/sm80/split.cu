// The split's three FP16 products by mma.sync.

#include "cuda/emulation/split_epilogue.cuh"
#include "cuda/sm80/kernel.cuh"

namespace heddle::detail::gpu::sm80 {
namespace {

// Ampere's and Ada's tensor cores keep one guard bit, and truncate after every eight terms. So a run is one stage,
// which is half of Hopper's. Each pair of adjacent terms is low high and high low for one value of k, so that
// exchanging A and B changes no bit wherever an instruction's terms are divided.
template <class T>
class HalvesProduct {
 public:
  using Warp = WarpTile<128, 128>;
  using Extra = SplitArguments;
  using Output = T;

  static __device__ __forceinline__ void tile(const KernelParams<Extra>& params, const WorkTile& work) {
    float sums[Warp::strips][Warp::sum_count] = {};
    sum(params, work, sums);
    for_each_strip(sums, [&](int index, const auto& strip_sums) {
      const Matmul& call = params.call;
      const Strip<T> strip = Warp::strip<T>(work, index);
      constexpr int count = Warp::sum_count / (complex_number<T> ? 2 : 1);
      StripVerdict<T, count> verdict;
      verdict.load(call, params.extra, strip);
      T elements[count];
      const std::uint64_t refused = verdict.judge(call, params.extra, strip, strip_sums, elements);
      store_strip(call.c.item(work.output), Epilogue<T>(call.alpha, call.beta), strip, elements, refused);
    });
  }

 private:
  using Ring = StageRing<f16, Warp::tile_rows, Warp::tile_cols>;
  // A's lines are taken in bands of this many eights, so that a warp has four chains of instructions in flight.
  static constexpr int band_eights = 2;
  static constexpr int bands = Warp::rows / 8 / band_eights;

  // The operands of one stage's instructions, for `Eights` groups of eight lines: two make a left operand, and one a
  // right.
  template <int Eights>
  struct Fragments {
    static constexpr int words = half_chunks * Eights;
    // The stage's two kinds of half, with the groups' words side by side for each chunk.
    std::uint32_t halves[2][words];
    std::uint32_t interleaved[half_chunks][2 * Eights];

    __device__ __forceinline__ void load(SharedAddress lines) {
      const int matrix = lane_index() / 8;
      const SharedAddress own =
          lines + (matrix % Eights * chunk_edge + matrix / Eights) * row_bytes + lane_index() % 8 * vector_bytes;
#pragma unroll
      for (int word = 0; word < 2 * words; word += 4)
        ldmatrix(&halves[word / words][word % words], own + word / Eights * row_bytes);
    }

    __device__ __forceinline__ void interleave() {
#pragma unroll
      for (int word = 0; word < words; ++word) {
        std::uint32_t* pairs = &interleaved[word / Eights][word % Eights];
        pairs[0] = __byte_perm(halves[0][word], halves[1][word], 0x5410);
        pairs[Eights] = __byte_perm(halves[0][word], halves[1][word], 0x7632);
      }
    }
  };

  template <int Eights, int Count>
  static __device__ __forceinline__ void load(Fragments<Eights> (&to)[Count], SharedAddress panel, int first_line) {
#pragma unroll
    for (int e = 0; e < Count; ++e) to[e].load(panel + (first_line + 8 * Eights * e) * row_bytes);
  }

  // Fragments are loaded one band ahead, and so across the barrier between two stages.
  static __device__ __forceinline__ void sum(const KernelParams<Extra>& params, const WorkTile& work,
                                             float (&sums)[Warp::strips][Warp::sum_count]) {
    constexpr int step_stages = split_run / split_group;
    const int first = work.first_step * step_stages;
    const int stages = work.steps * step_stages;
    Ring ring({params.a, 0, work.i0 * (complex_number<T> ? 2 : 1), first, stages},
              {params.b, 0, work.j0, first, stages});
    Ring::Stage stage = ring.take();
    Fragments<2> next_left[Warp::strips];
    Fragments<1> right[2][band_eights];
    load(next_left, stage.b, Warp::first_col());
    load(right[0], stage.a, Warp::first_row());
    ring.for_each_stage(stages, [&](auto is_whole) {
      Fragments<2> left[Warp::strips];
#pragma unroll
      for (int strip = 0; strip < Warp::strips; ++strip) (left[strip] = next_left[strip]).interleave();
#pragma unroll
      for (int band = 0; band < bands; ++band) {
        if (band == bands - 1) load(next_left, (stage = ring.take()).b, Warp::first_col());
        load(right[(band + 1) % 2], stage.a, Warp::first_row() + (band + 1) % bands * band_eights * 8);
        ring.refill<is_whole>(band);
#pragma unroll
        for (int eight = 0; eight < band_eights; ++eight) {
          right[band % 2][eight].interleave();
#pragma unroll
          for (int strip = 0; strip < Warp::strips; ++strip)
            add_run(&sums[strip][4 * (band * band_eights + eight)], left[strip], right[band % 2][eight]);
        }
      }
    });
    Ring::drain();
  }

  // The small products go first, where truncation costs least. The high halves are B's first kind, and A's second.
  static __device__ __forceinline__ void add_run(float* sums, const Fragments<2>& left, const Fragments<1>& right) {
    float run[4] = {};
#pragma unroll
    for (int chunk = 0; chunk < half_chunks; ++chunk) mma<f16>(run, left.interleaved[chunk], right.interleaved[chunk]);
#pragma unroll
    for (int chunk = 0; chunk < half_chunks; chunk += 2)
      mma<f16>(run, &left.halves[0][2 * chunk], &right.halves[1][chunk]);
#pragma unroll
    for (int e = 0; e < 4; ++e) sums[e] += run[e];
  }
};

void multiply_halves(const Matmul& product, const SplitJob& job, const Plan& plan, const Target& target) {
  const auto& [a, b] = job.operands;
  auto* start =
      is_complex(product.a.type) ? launch_product<HalvesProduct<Complex<float>>> : launch_product<HalvesProduct<f32>>;
  start(product, plan, a.runs, PanelSource(a.packed), PanelSource(b.packed), {a.scales, b.scales, job.refusals}, target,
        job.refusals.accepted);
}

}  // namespace

void launch_split(const Matmul& call, const Plan& plan, const Target& target) {
  run_split(call, plan, target, multiply_halves, repair_tiles);
}

}  // namespace heddle::detail::gpu::sm80
