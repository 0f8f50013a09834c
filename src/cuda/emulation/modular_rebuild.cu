// Turns the residues of a product back into FP64, and applies the epilogue.

#include "cuda/emulation/modular_steps.hpp"
#include "cuda/gemm/strip.cuh"
#include "gpu/launch.cuh"

namespace heddle::detail::gpu {
namespace {

constexpr int rebuild_threads = 256;
constexpr int vector_words = vector_bytes / 4;
constexpr int tile_blocks = Residues::tile_vectors * vector_words / rebuild_threads;

template <class T>
struct RebuildArguments {
  Matmul call;
  Residues residues;
  const modular::Line* rows;
  const modular::Line* cols;
  Refusals refusals;
  modular::System<T> system;
};

template <class T, int Planes>
__device__ __forceinline__ T element_of(const modular::System<T>& system, const std::uint32_t (&words)[Planes], int e,
                                        double unscale) {
  const auto residue = [&](int plane) { return static_cast<int>(__byte_perm(words[plane], 0, 0x4440 + e)); };
  if constexpr (complex_number<T>) {
    return {unscale * system.rebuild(0, [&](int index) { return residue(2 * index) + residue(2 * index + 1); }),
            unscale * system.rebuild(1, [&](int index) { return residue(2 * index) - residue(2 * index + 1); })};
  } else {
    return unscale * system.rebuild(0, residue);
  }
}

// Each thread takes one word of each plane: two rows of two columns.
template <class T>
__global__ __launch_bounds__(rebuild_threads) void rebuild_elements(const __grid_constant__ RebuildArguments<T> given) {
  const auto& [call, residues, rows, cols, refusals, system] = given;
  const auto tile = static_cast<int>(blockIdx.x / tile_blocks);
  const int word = static_cast<int>(blockIdx.x % tile_blocks) * rebuild_threads + thread_index();
  const int holder = word / vector_words % Residues::chunk_vectors;
  const int first_sum = word / vector_words / Residues::chunk_vectors * vector_bytes + word % vector_words * 4;
  const int i0 = tile % residues.down * Residues::tile_rows + holder % 4 * 2 + Strip<f64>::row_step(first_sum);
  const int j0 =
      tile / residues.down * Residues::tile_cols + holder / warp_threads * strip_cols + holder % warp_threads / 4;

  wait_for_prior_grid();
  const Epilogue<T> epilogue(call.alpha, call.beta);
  if (epilogue.is_noop() || i0 >= call.m() || j0 >= call.n() || !call.c.band.meets(i0, j0, 2, 9)) return;
  // A square with nothing accepted has no residues. If alpha is 0 there was no guard, and beta applies everywhere.
  if (epilogue.reads_operands() && refusals.accepted.at(i0, j0) == 0) return;
  std::uint32_t words[modular::System<T>::most_planes] = {};
#pragma unroll
  for (int plane = 0; plane < modular::System<T>::most_planes; ++plane) {
    if (plane == modular::System<T>::usual_planes && !system.is_fine) break;
    words[plane] = __ldcs(reinterpret_cast<const std::uint32_t*>(residues.of_tile(plane, tile)) + word);
  }
#pragma unroll 2
  for (int e = 0; e < 4; ++e) {
    const int i = i0 + e % 2;
    const int j = j0 + e / 2 * 8;
    if (i >= call.m() || j >= call.n() || refusals.has(i, j)) continue;
    const T sum = element_of(system, words, e, rows[i].unscale * cols[j].unscale);
    epilogue.update(call.c, i, j, epilogue.reads_operands() ? sum : T{});
  }
}

}  // namespace

template <class T>
void rebuild(const modular::System<T>& system, const Matmul& call, const Residues& residues,
             const GuardArguments& guard, const Target& target) {
  launch_dependent(rebuild_elements<T>, {Index{residues.tiles} * tile_blocks, rebuild_threads}, target,
                   RebuildArguments<T>{call, residues, guard.rows, guard.cols, guard.refusals, system});
}

template void rebuild(const modular::System<f64>&, const Matmul&, const Residues&, const GuardArguments&,
                      const Target&);
template void rebuild(const modular::System<Complex<double>>&, const Matmul&, const Residues&, const GuardArguments&,
                      const Target&);

}  // namespace heddle::detail::gpu
