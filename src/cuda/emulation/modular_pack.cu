// Two passes over an FP64 operand: one gathers each line's statistics, and one writes the residues and magnitudes.

#include "cuda/emulation/modular_steps.hpp"
#include "cuda/emulation/packer.cuh"

namespace heddle::detail::gpu {
namespace {

// Reduces the statistics over a line's threads, in a fixed order, and gives all of them the result.
__device__ modular::LineStats of_line(modular::LineStats own) {
#pragma unroll
  for (int apart = 1; apart < line_threads; apart *= 2) own = own.with(shuffle(own, lane_index() ^ apart));
  return own;
}

template <class T>
__global__ __launch_bounds__(packing_threads) void gather_stats(const __grid_constant__ ModularOperand x,
                                                                Coefficient alpha) {
  wait_for_prior_grid();
  if (resolved(alpha).is(0)) return;
  const Packer packer(x.planes, line_threads);
  modular::LineStats own;
  for (int step = packer.part(); step < x.planes.steps(); step += line_threads) {
    T values[Packer::count];
    packer.load(values, step);
#pragma unroll
    for (const T& value : values) own.add(value);
  }
  own = of_line(own);
  if (packer.has_line() && Packer::lane_in_line() == 0)
    x.partial_stats[Index{packer.line()} * line_threads + packer.part()] = own;
}

template <class T, bool Signed>
__global__ __launch_bounds__(packing_threads) void write_residues(const __grid_constant__ ModularOperand x,
                                                                  const __grid_constant__ modular::System<T> system,
                                                                  Coefficient alpha) {
  wait_for_prior_grid();
  if (resolved(alpha).is(0)) return;
  const Packer packer(x.planes, x.planes.steps());
  const int step = packer.part();
  T values[Packer::count];
  packer.load(values, step);
  const modular::LineStats part = packer.has_line()
                                      ? x.partial_stats[Index{packer.line()} * line_threads + Packer::lane_in_line()]
                                      : modular::LineStats{};
  const modular::Scaling<T> scaling(of_line(part), x.planes.source.cols, system.most_squares);
  if (!packer.has_line()) return;
  if (step == 0 && Packer::lane_in_line() == 0) x.lines[packer.line()] = scaling.line();
  packer.store(system.planes(), step,
               [&](int e) { return std::min(scaling.magnitude(values[e]), Signed ? 127U : 255U); });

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
  for (int index = 0; index < system.count(); ++index) {
    const modular::Modulus& modulus = system.moduli[index];
    const auto store = [&](int plane, auto residue_of) {
      packer.store(plane, step, [&](int e) { return Signed ? modulus.to_signed(residue_of(e)) : residue_of(e); });
    };
    if constexpr (complex_number<T>) {
      store(2 * index, [&](int e) { return modulus.complex_residue(integers[e][0], integers[e][1], false); });
      store(2 * index + 1, [&](int e) { return modulus.complex_residue(integers[e][0], integers[e][1], true); });
    } else {
      store(index, [&](int e) { return modulus.reduce(modulus.one(integers[e][0])); });
    }
  }
}

// A block takes one square, and each thread one of its rows and one of its columns.
__global__ __launch_bounds__(SquareFlags::edge) void screen_square(GuardArguments guard, Index m, Index n,
                                                                   Coefficient alpha) {
  wait_for_prior_grid();
  const int i0 = static_cast<int>(blockIdx.x) % guard.in_doubt.down * SquareFlags::edge;
  const int j0 = static_cast<int>(blockIdx.x) / guard.in_doubt.down * SquareFlags::edge;
  const int i = i0 + thread_index();
  const int j = j0 + thread_index();
  const bool is_flat = !resolved(alpha).is(0) && (i >= m || guard.rows[i].limits.is_flat()) &&
                       (j >= n || guard.cols[j].limits.is_flat());
  const bool is_in_doubt = __syncthreads_or(!is_flat) != 0;
  for (int row = 0; row < SquareFlags::edge; row += Refusals::word_rows) guard.refusals.word(i0 + row, j) = 0;
  if (thread_index() != 0) return;
  guard.in_doubt.at(i0, j0) = is_in_doubt ? 1 : 0;
  guard.refusals.accepted.at(i0, j0) = is_in_doubt ? 0 : 1;
  if (blockIdx.x == 0) *guard.refusals.any = 0;
}

}  // namespace

void screen_squares(const Matmul& call, const GuardArguments& guard, const Target& target) {
  launch_dependent(screen_square, {guard.in_doubt.down * ceil_div(call.n(), SquareFlags::edge), SquareFlags::edge},
                   target, guard, call.m(), call.n(), call.alpha);
}

template <class T>
void pack_residues(const modular::System<T>& system, const ModularOperand& x, const Coefficient& alpha,
                   const Target& target) {
  const Index groups = x.planes.line_groups();
  launch_dependent(gather_stats<T>, {groups * line_threads, packing_threads}, target, x, alpha);
  launch_dependent(x.planes.layout == ByteLayout::layers ? write_residues<T, false> : write_residues<T, true>,
                   {groups * x.planes.steps(), packing_threads}, target, x, system, alpha);
}

template void pack_residues(const modular::System<f64>&, const ModularOperand&, const Coefficient&, const Target&);
template void pack_residues(const modular::System<Complex<double>>&, const ModularOperand&, const Coefficient&,
                            const Target&);

}  // namespace heddle::detail::gpu
