// Turns the residues of a product back into FP64, and applies the epilogue.

#include "cuda/emulation/modular_steps.hpp"
#include "cuda/gemm/strip.cuh"
#include "gpu/launch.cuh"

namespace heddle::detail::gpu {
namespace {

constexpr int rebuild_threads = 128;
constexpr int vector_words = vector_bytes / 4;
constexpr int chunk_words = Residues::chunk_vectors * vector_words;
// A thread takes the same word of this many chunks.
constexpr int thread_chunks = 2;
constexpr int chunk_blocks = chunk_words / rebuild_threads;
constexpr int tile_blocks = Residues::tile_rows / Residues::chunk_rows / thread_chunks * chunk_blocks;

template <class T>
struct RebuildArguments {
  Matmul call;
  Residues residues;
  const modular::Line* rows;
  const modular::Line* cols;
  Refusals refusals;
  modular::System<T> system;
};

// The elements that one word of each plane stands for: rows i0 and i0 + 1, of columns j0 and j0 + 8.
template <class T>
class Quad {
  using System = modular::System<T>;
  using Words = std::uint32_t[System::most_planes];
  // As many as there are registers for.
  static constexpr int together = complex_number<T> ? 2 : 4;

 public:
  __device__ Quad(const RebuildArguments<T>& given, const Epilogue<T>& epilogue, int i0, int j0)
      : given_(given), c_(given.call.c), epilogue_(epilogue), i0_(i0), j0_(j0) {}

  // All the loads start together. In a square with nothing accepted, the residues have no meaning.
  __device__ __forceinline__ void finish(const std::uint32_t* word) const {
    Words words = {};
    const Index plane_words = Index{given_.residues.tiles} * Residues::tile_vectors * vector_words;
#pragma unroll
    for (int plane = 0; plane < System::most_planes; ++plane, word += plane_words) {
      if (plane == System::usual_planes && !given_.system.is_fine) break;
      words[plane] = __ldcs(word);
    }
    const bool is_plain = is_clear();
#pragma unroll 1
    for (int first = 0; first < 4; first += together) finish(words, first, is_plain);
  }

 private:
  [[nodiscard]] __device__ int row(int e) const { return i0_ + e % 2; }
  [[nodiscard]] __device__ int col(int e) const { return j0_ + e / 2 * 8; }
  [[nodiscard]] __device__ T& element(int e) const {
    return static_cast<T*>(c_.data)[row(e) * c_.row_stride + col(e) * c_.col_stride];
  }

  // Nearly all are clear of C's edges, its diagonal and any refusal.
  [[nodiscard]] __device__ bool is_clear() const {
    const Refusals& refusals = given_.refusals;
    return epilogue_.reads_operands() && row(3) < c_.rows && col(3) < c_.cols && c_.band.covers(i0_ - 1, j0_, 4, 9) &&
           (*refusals.any == 0 ||
            ((refusals.word(i0_, j0_) | refusals.word(i0_, col(3))) >> i0_ % Refusals::word_rows & 3U) == 0);
  }

  __device__ __forceinline__ void finish(const Words& words, int first, bool is_plain) const {
    double unscales[together];
    T results[together] = {};
#pragma unroll
    for (int at = 0; at < together; ++at) {
      unscales[at] = given_.rows[std::min(row(at), static_cast<int>(c_.rows) - 1)].unscale *
                     given_.cols[std::min(col(first + at), static_cast<int>(c_.cols) - 1)].unscale;
      if (is_plain && epilogue_.reads_output()) results[at] = element(first + at);
    }
    const std::array<T, together> sums = rebuilt(words, first, unscales);
#pragma unroll
    for (int at = 0; at < together; ++at) {
      const int e = first + at;
      if (is_plain) {
        epilogue_.update(results[at], sums[at]);
        element(e) = results[at];
      } else if (row(e) < c_.rows && col(e) < c_.cols && !given_.refusals.has(row(e), col(e))) {
        // If alpha is 0 there was no guard, and beta applies everywhere.
        epilogue_.update(c_, row(e), col(e), epilogue_.reads_operands() ? sums[at] : T{});
      }
    }
  }

  __device__ __forceinline__ std::array<T, together> rebuilt(const Words& words, int first,
                                                             const double (&unscales)[together]) const {
    const auto byte = [&](int plane, int at) { return __byte_perm(words[plane], 0, 0x4440 + first + at); };
    const auto unscaled = [&](int part, auto residue) {
      std::array<double, together> values = given_.system.template rebuild<together>(part, residue);
#pragma unroll
      for (int at = 0; at < together; ++at) values[at] *= unscales[at];
      return values;
    };
    if constexpr (complex_number<T>) {
      const auto re = unscaled(0, [&](int index, int at) { return byte(2 * index, at) + byte(2 * index + 1, at); });
      const auto im = unscaled(1, [&](int index, int at) {
        return byte(2 * index, at) + given_.system.moduli[index].p - byte(2 * index + 1, at);
      });
      return {T{re[0], im[0]}, T{re[1], im[1]}};
    } else {
      return unscaled(0, byte);
    }
  }

  const RebuildArguments<T>& given_;
  const Operand& c_;
  const Epilogue<T>& epilogue_;
  int i0_;
  int j0_;
};

template <class T>
__global__ __launch_bounds__(rebuild_threads, complex_number<T> ? 4 : 6) void rebuild_elements(
    const __grid_constant__ RebuildArguments<T> given) {
  const Matmul& call = given.call;
  const Residues& residues = given.residues;
  const auto tile = static_cast<int>(blockIdx.x / tile_blocks);
  const int first_chunk = static_cast<int>(blockIdx.x % tile_blocks) / chunk_blocks * thread_chunks;
  const int word = static_cast<int>(blockIdx.x % chunk_blocks) * rebuild_threads + thread_index();
  const int holder = word / vector_words;
  const int top =
      tile % residues.down * Residues::tile_rows + holder % 4 * 2 + Strip<f64>::row_step(word % vector_words * 4);
  const int j0 =
      tile / residues.down * Residues::tile_cols + holder / warp_threads * strip_cols + holder % warp_threads / 4;

  wait_for_prior_grid();
  const Epilogue<T> epilogue(call.alpha, call.beta);
  if (epilogue.is_noop() || j0 >= call.n()) return;
#pragma unroll 1
  for (int chunk = first_chunk; chunk < first_chunk + thread_chunks; ++chunk) {
    const int i0 = top + chunk * Residues::chunk_rows;
    if (i0 >= call.m() || !call.c.band.meets(i0, j0, 2, 9)) continue;
    Quad<T>(given, epilogue, i0, j0)
        .finish(reinterpret_cast<const std::uint32_t*>(residues.of_tile(0, tile)) + chunk * chunk_words + word);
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
