// INT32 products from byte products. Modulo 2^32, byte p of A and byte q of B matter only if p + q < 4, which leaves
// ten pairs. They are summed by Horner's rule, from the heaviest down.

#include "cuda/emulation/packer.cuh"
#include "cuda/gemm/strip.cuh"
#include "cuda/sm90/pipeline.cuh"

namespace heddle::detail::gpu::sm90 {
namespace {

constexpr int planes = sizeof(i32);
constexpr int pairs = planes * (planes + 1) / 2;
constexpr int packing_threads = 256;
constexpr int packing_lines = packing_threads / line_threads;

constexpr unsigned line_groups(const BytePlanes& x) {
  return static_cast<unsigned>(ceil_div(x.source.rows, packing_lines));
}

__global__ __launch_bounds__(packing_threads) void write_planes(const __grid_constant__ BytePlanes x,
                                                                Coefficient alpha) {
  wait_for_prior_grid();
  // Neighbouring blocks take neighbouring memory.
  const bool k_major = x.source.row_stride != 1;
  const unsigned fastest = k_major ? x.steps() : line_groups(x);
  const auto step = static_cast<int>(k_major ? blockIdx.x % fastest : blockIdx.x / fastest);
  const auto group = static_cast<int>(k_major ? blockIdx.x / fastest : blockIdx.x % fastest);
  const Packer packer(x, group * packing_lines + thread_index() / line_threads);
  if (resolved(alpha).is(0) || !packer.has_line()) return;
  std::uint32_t values[Packer::count];
  packer.load(values, step);
#pragma unroll
  for (int plane = 0; plane < planes; ++plane) {
    packer.first_vector(step)[plane * packer.plane_vectors()] =
        Packer::low_bytes([&](int e) { return values[e] >> 8U * plane; });
  }
}

struct PlanesExtra {
  int steps;  // In each plane.
};

class PlanesConsumer {
 public:
  using Output = i32;
  using Extra = PlanesExtra;
  static constexpr int tile_rows = 256;
  using Stages = StageRing<tile_rows, 4>;
  static constexpr int step_stages = 1;
  static constexpr int scratch_bytes = 0;

  static __device__ PanelCoord source(const Extra& extra, const WorkTile& /*work*/, int step) {
    // One hex digit for each pair, from the right, gives its plane.
    constexpr std::uint64_t a_planes = 0x0'01'012'0123;
    constexpr std::uint64_t b_planes = 0x0'10'210'3210;
    const auto layer = [&](std::uint64_t digits) {
      return static_cast<int>(digits >> 4 * (step / extra.steps) & 0xfU) * extra.steps + step % extra.steps;
    };
    return {0, layer(a_planes), layer(b_planes)};
  }

  __device__ PlanesConsumer(const KernelParams<Extra>& params, SharedAddress /*scratch*/) : params_(params) {}

  __device__ __forceinline__ void tile(Stages& ring, const WorkTile& work) const {
    std::uint32_t sums[tile_rows / 2] = {};
#pragma unroll 1
    for (int alike = planes; alike > 0; --alike) {
#pragma unroll
      for (std::uint32_t& sum : sums) sum <<= 8U;
      fence_operands(sums);
      mainloop<std::uint8_t>(ring, sums, alike * params_.extra.steps, true);
    }
    store_strip(params_.call.c, Epilogue<i32>(params_.call.alpha, params_.call.beta),
                {work.i0, work.j0 + warp_index() * strip_cols}, sums);
  }

  __device__ void finish() const {}

 private:
  const KernelParams<Extra>& params_;
};

}  // namespace

void launch_planes(const Matmul& call, const Plan& plan, const Target& target) {
  const auto bytes_for = [](const Matmul& block) {
    return BytePlanes{block.a, planes}.bytes() + BytePlanes{block.b.transposed(), planes}.bytes();
  };
  run_in_blocks(call, target, bytes_for, [&](const Matmul& block, std::byte* workspace) {
    const BytePlanes a{block.a, planes, workspace};
    const BytePlanes b{block.b.transposed(), planes, workspace + a.bytes()};
    for (const BytePlanes& x : {a, b}) {
      launch_dependent(write_planes, {Index{line_groups(x)} * x.steps(), packing_threads}, target, x, call.alpha);
    }
    launch_pipeline<PlanesConsumer>(block, plan, Index{pairs} * a.steps(), Layers(a), Layers(b), {a.steps()}, target);
  });
}

}  // namespace heddle::detail::gpu::sm90
