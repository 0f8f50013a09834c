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

__global__ void clear_vectors(uint4* vectors, Index count) {
  wait_for_prior_grid();
  for (Index index = grid_thread_index(); index < count; index += grid_threads()) vectors[index] = {};
}

}  // namespace

void clear_flags(const Refusals& refusals, const Target& target) {
  const Index count = ceil_div(refusals.flag_words * sizeof(*refusals.any), vector_bytes);
  launch_dependent(clear_vectors, vector_grid(count, false, 1), target, reinterpret_cast<uint4*>(refusals.any), count);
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
