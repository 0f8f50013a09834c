// The modular method's byte products on Hopper's pipeline.

#include "cuda/emulation/modular_epilogue.cuh"
#include "cuda/sm90/pipeline.cuh"

namespace heddle::detail::gpu::sm90 {
namespace {

// The base of the guard's consumer and the residues' consumer.
template <class Given>
class ByteConsumer {
 public:
  using Output = void;
  using Extra = Given;
  static constexpr int tile_rows = Residues::tile_rows;
  using Stages = StageRing<tile_rows, 4>;
  static constexpr int step_stages = 1;
  static constexpr int scratch_bytes = 0;

  __device__ ByteConsumer(const KernelParams<Extra>& params, SharedAddress /*scratch*/) : params_(params) {}
  __device__ void finish() const {}

 protected:
  static constexpr int sum_count = tile_rows / 2;
  [[nodiscard]] __device__ const KernelParams<Extra>& params() const { return params_; }

 private:
  const KernelParams<Extra>& params_;
};

struct GuardExtra {
  int first_layer;
  GuardArguments guard;
};

template <class T>
struct GuardConsumer : ByteConsumer<GuardExtra> {
  using ByteConsumer::ByteConsumer;

  static __device__ PanelCoord source(const Extra& extra, const WorkTile& /*work*/, int step) {
    return {0, extra.first_layer + step, extra.first_layer + step};
  }

  __device__ __forceinline__ void tile(Stages& ring, const WorkTile& work) const {
    std::uint32_t sums[sum_count];
    mainloop<std::uint8_t>(ring, sums, work.steps, false);
    guard_strip<T>(params().extra.guard, params().call.c, {work.i0, work.j0 + warp_index() * strip_cols}, sums);
  }
};

struct ResidueExtra {
  int steps;
  ResidueArguments given;
};

// The items of its batch are the planes.
struct ResidueConsumer : ByteConsumer<ResidueExtra> {
  using ByteConsumer::ByteConsumer;

  static __device__ PanelCoord source(const Extra& extra, const WorkTile& work, int step) {
    return {0, (work.item ^ extra.given.a_swap) * extra.steps + step,
            (work.item ^ extra.given.b_swap) * extra.steps + step};
  }

  __device__ __forceinline__ void tile(Stages& ring, const WorkTile& work) const {
    const ResidueArguments& given = params().extra.given;
    const modular::Modulus& modulus = given.modulus_of(work.item);
    std::uint32_t sums[sum_count];
    int step = 0;
    do {
      mainloop<std::uint8_t>(ring, sums, std::min(work.steps - step, int{residue_run_stages}), step > 0);
#pragma unroll
      for (std::uint32_t& sum : sums) sum = modulus.shorten(sum);
      fence_operands(sums);
    } while ((step += residue_run_stages) < work.steps);

    const int tile = work.i0 / tile_rows + work.j0 / pipeline_cols * given.residues.down;
    store_residues(given.residues.of_tile(work.item, tile), thread_index(), sums);
  }
};
static_assert(Residues::tile_cols == pipeline_cols);

void multiply_planes(const ModularJob& job, const Plan& plan, const Target& target) {
  const Layers a(job.a);
  const Layers b(job.b);
  const int steps = job.a.steps();
  auto* guard = job.call.a.type == Type::f64 ? launch_pipeline<GuardConsumer<f64>>
                                             : launch_pipeline<GuardConsumer<Complex<double>>>;
  guard(job.call, plan, steps, a, b, {(job.a.planes - 1) * steps, job.guard}, target, job.guard.in_doubt);
  launch_pipeline<ResidueConsumer>(job.each_plane, plan, steps, a, b, {steps, job.residues}, target,
                                   job.guard.refusals.accepted);
}

}  // namespace

void launch_modular(const Matmul& call, const Plan& plan, const Target& target) {
  run_modular(call, plan, target, multiply_planes, repair_tiles);
}

}  // namespace heddle::detail::gpu::sm90
