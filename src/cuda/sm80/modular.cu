// The modular method's byte products by mma.sync.

#include "cuda/emulation/modular_epilogue.cuh"
#include "cuda/sm80/kernel.cuh"

namespace heddle::detail::gpu::sm80 {
namespace {

template <int Rows>
using ByteWarp = WarpTile<Rows, Residues::tile_cols>;
template <int Rows>
using ByteLoop = Mainloop<ByteWarp<Rows>, std::uint8_t>;

struct GuardExtra {
  int plane;  // Of the magnitudes.
  GuardArguments guard;
};

template <class T, int Rows>
struct GuardProduct {
  using Warp = ByteWarp<Rows>;
  using Extra = GuardExtra;
  using Output = void;

  static __device__ __forceinline__ void tile(const KernelParams<Extra>& params, const WorkTile& work) {
    const int magnitudes = params.extra.plane;
    std::uint32_t sums[Warp::strips][Warp::sum_count] = {};
    ByteLoop<Rows>({params.a, magnitudes, work.i0, 0, work.steps}, {params.b, magnitudes, work.j0, 0, work.steps})
        .add_to(sums, work.steps);
    for_each_strip(sums, [&](int index, const auto& strip_sums) {
      guard_strip<T>(params.extra.guard, params.call.c, Warp::template strip<f64>(work, index), strip_sums);
    });
  }
};

// The items of its batch are the planes.
template <int Rows>
struct ResidueProduct {
  using Warp = ByteWarp<Rows>;
  using Extra = ResidueArguments;
  using Output = void;

  static __device__ __forceinline__ void tile(const KernelParams<Extra>& params, const WorkTile& work) {
    const ResidueArguments& given = params.extra;
    ByteLoop<Rows> loop({params.a, work.item ^ given.a_swap, work.i0, 0, work.steps},
                        {params.b, work.item ^ given.b_swap, work.j0, 0, work.steps});
    const modular::Modulus& modulus = given.modulus_of(work.item);
    std::uint32_t sums[Warp::strips][Warp::sum_count] = {};
#pragma unroll 1
    for (int left = work.steps; left > 0; left -= residue_run_stages) {
      loop.add_to(sums, std::min(left, int{residue_run_stages}));
#pragma unroll
      for (auto& strip_sums : sums) {
#pragma unroll
        for (std::uint32_t& sum : strip_sums) sum = modulus.shorten(sum);
      }
    }
#pragma unroll
    for (int index = 0; index < Warp::strips; ++index)
      store_residues(given.residues, work.item, Warp::template strip<f64>(work, index), sums[index]);
  }
};

template <int Rows>
void multiply_planes(const ModularJob& job, const Plan& plan, const Target& target) {
  const PanelSource a(job.a);
  const PanelSource b(job.b);
  auto* guard = job.call.a.type == Type::f64 ? launch_product<GuardProduct<f64, Rows>>
                                             : launch_product<GuardProduct<Complex<double>, Rows>>;
  guard(job.call, plan, job.a.steps(), a, b, {job.a.planes - 1, job.guard}, target, job.guard.in_doubt);
  launch_product<ResidueProduct<Rows>>(job.each_plane, plan, job.a.steps(), a, b, job.residues, target,
                                       job.guard.refusals.accepted);
}

}  // namespace

void launch_modular(const Matmul& call, const Plan& plan, const Target& target) {
  run_modular(call, plan, target, plan.tile.rows == 256 ? multiply_planes<256> : multiply_planes<128>, repair_tiles);
}

}  // namespace heddle::detail::gpu::sm80
