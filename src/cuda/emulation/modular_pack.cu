// Packs FP64 operands. A block passes twice over its lines: to gather their statistics, and to write the residues and
// magnitudes. The second pass goes backwards, and finds much of them in the cache.

#include <array>
#include <bit>

#include "cuda/emulation/modular_steps.hpp"
#include "cuda/emulation/packer.cuh"

namespace heddle::detail::gpu {
namespace {

constexpr int block_lines = warp_threads / line_threads;
// As many as a multiprocessor has registers for.
template <class T>
constexpr int most_warps = complex_number<T> ? 16 : 32;

// Reduces the statistics over a line's threads, in a fixed order, and gives all of them the result.
__device__ modular::LineStats of_line(modular::LineStats own) {
#pragma unroll
  for (int apart = 1; apart < line_threads; apart *= 2) own = own.with(shuffle(own, lane_index() ^ apart));
  return own;
}

template <class T, bool Signed>
__device__ __forceinline__ void write_step(const modular::System<T>& system, const modular::Scaling<T>& scaling,
                                           const Packer& packer, int step, const T (&values)[Packer::count]) {
  uint4* next = packer.first_vector(step);
  const Index apart = packer.plane_vectors();
  store_streaming(next + system.planes() * apart, Packer::low_bytes([&](int e) {
                    return std::min(scaling.magnitude(values[e]), Signed ? 127U : 255U);
                  }));

  modular::BiasedInteger integers[Packer::count][complex_number<T> ? 2 : 1];
#pragma unroll
  for (int e = 0; e < Packer::count; ++e) {
    if constexpr (complex_number<T>) {
      integers[e][0] = scaling.to_integer(values[e].re);
      integers[e][1] = scaling.to_integer(values[e].im);
    } else {
      integers[e][0] = scaling.to_integer(values[e]);
    }
  }
#pragma unroll 1
  for (int index = 0; index < system.count(); ++index, next += system.planes_for_each_modulus * apart) {
    const modular::Modulus& modulus = system.moduli[index];
    const auto byte_for = [&](std::uint32_t residue) { return Signed ? modulus.to_signed(residue) : residue; };
    if constexpr (complex_number<T>) {
      std::array<std::uint32_t, 2> residues[Packer::count];
#pragma unroll
      for (int e = 0; e < Packer::count; ++e) residues[e] = modulus.complex_residues(integers[e][0], integers[e][1]);
      store_streaming(next, Packer::low_bytes([&](int e) { return byte_for(residues[e][0]); }));
      store_streaming(next + apart, Packer::low_bytes([&](int e) { return byte_for(residues[e][1]); }));
    } else {
      store_streaming(next,
                      Packer::low_bytes([&](int e) { return byte_for(modulus.reduce(modulus.one(integers[e][0]))); }));
    }
  }
}

struct Operands {
  ModularOperand both[2];
  unsigned first_blocks;  // Those that pack the first.
  std::uint32_t* cleared;
};

// A block takes four lines, and its warps take their steps in turn.
template <class T, bool Signed>
__global__ __launch_bounds__(most_warps<T>* warp_threads,
                             1) void pack_lines(const __grid_constant__ Operands given,
                                                const __grid_constant__ modular::System<T> system, Coefficient alpha) {
  using Stored = std::array<double, sizeof(modular::LineStats) / sizeof(double)>;
  __shared__ Stored by_warp[most_warps<T>][block_lines];
  wait_for_prior_grid();
  if (given.cleared != nullptr && grid_thread_index() == 0) *given.cleared = 0;
  if (resolved(alpha).is(0)) return;
  const unsigned side = blockIdx.x < given.first_blocks ? 0 : 1;
  const ModularOperand& x = given.both[side];
  const int warp = warp_index();
  const int warps = static_cast<int>(blockDim.x) / warp_threads;
  const int own_line = lane_index() / line_threads;
  const Packer packer(x.planes, static_cast<int>(blockIdx.x - side * given.first_blocks) * block_lines + own_line);

  modular::LineStats stats;
  int step = warp;
#pragma unroll 1
  for (; step < x.planes.steps(); step += warps) {
    T values[Packer::count];
    packer.load(values, step);
#pragma unroll
    for (const T& value : values) stats.add(value);
  }
  stats = of_line(stats);
  if (Packer::lane_in_line() == 0) by_warp[warp][own_line] = std::bit_cast<Stored>(stats);
  __syncthreads();
  stats = {};
#pragma unroll 1
  for (int other = Packer::lane_in_line(); other < warps; other += line_threads)
    stats = stats.with(std::bit_cast<modular::LineStats>(by_warp[other][own_line]));
  const modular::Scaling<T> scaling(of_line(stats), x.planes.source.cols, system.most_squares);
  if (!packer.has_line()) return;
  if (warp == 0 && Packer::lane_in_line() == 0) x.lines[packer.line()] = scaling.line();
#pragma unroll 1
  while ((step -= warps) >= 0) {
    T values[Packer::count];
    packer.load(values, step);
    write_step<T, Signed>(system, scaling, packer, step, values);
  }
}

// It depends on k alone, since it sets the order of each line's sums. Two blocks on a multiprocessor overlap their
// passes, but two of long lines would not stay in the cache.
template <class T>
int warps_for(int steps) {
  const int most = steps <= most_warps<T> ? most_warps<T> / 2 : most_warps<T>;
  return static_cast<int>(ceil_div(steps, ceil_div(steps, most)));
}

}  // namespace

template <class T>
void pack_residues(const modular::System<T>& system, const ModularOperand& a, const ModularOperand& b,
                   const Coefficient& alpha, std::uint32_t* cleared, const Target& target) {
  const auto blocks_for = [](const ModularOperand& x) { return ceil_div(x.planes.source.rows, block_lines); };
  const Grid grid{std::max<Index>(blocks_for(a) + blocks_for(b), 1), warps_for<T>(a.planes.steps()) * warp_threads};
  launch_dependent(a.planes.layout == ByteLayout::layers ? pack_lines<T, false> : pack_lines<T, true>, grid, target,
                   Operands{{a, b}, static_cast<unsigned>(blocks_for(a)), cleared}, system, alpha);
}

template void pack_residues(const modular::System<f64>&, const ModularOperand&, const ModularOperand&,
                            const Coefficient&, std::uint32_t*, const Target&);
template void pack_residues(const modular::System<Complex<double>>&, const ModularOperand&, const ModularOperand&,
                            const Coefficient&, std::uint32_t*, const Target&);

}  // namespace heddle::detail::gpu
